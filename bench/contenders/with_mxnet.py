"""ImageRecordIter through the C interface: MXNet's where that is installed, else Feedline's."""

import importlib.util
import os
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from contenders import RunEpoch
from mxnet_client import DataIter, Library, original_library
from settings import BATCH_SIZE, CROP, MEAN, SHORTER_SIDE, STD, Settings

_IS_FEEDLINE = importlib.util.find_spec("mxnet") is None
VERSION = version("feedline" if _IS_FEEDLINE else "mxnet")


def make_epoch(settings: Settings) -> RunEpoch:
    if _IS_FEEDLINE:
        import feedline as fl

        library = Library(fl.compat.library_folder() / "libfeedline_mxnet.so")
    else:
        # With ctx="cpu" this sets its threads. Any other way, it uses half the CPUs at most.
        os.environ["OMP_NUM_THREADS"] = str(settings.threads)
        library = Library(original_library())
    parameters: dict[str, Any] = {
        "path_imgrec": settings.files("*.rec")[0],
        "path_imgidx": settings.files("*.idx")[0],
        "data_shape": (3, CROP, CROP),
        "batch_size": BATCH_SIZE,
        "preprocess_threads": settings.threads,
        "ctx": "cpu",
        "device_id": -1,
        "verbose": False,
    }
    for channel, mean, std in zip("rgb", MEAN, STD, strict=True):
        parameters |= {f"mean_{channel}": 255 * mean, f"std_{channel}": 255 * std}
    if settings.workload == "mxnet-val":
        parameters["resize"] = SHORTER_SIDE
    else:
        parameters |= dict.fromkeys(["shuffle", "random_resized_crop", "rand_mirror"], True)
        parameters |= {"min_random_area": 0.08, "min_aspect_ratio": 0.75, "max_aspect_ratio": 4 / 3}
    iterator = DataIter(library, "ImageRecordIter", parameters)

    def epoch() -> Iterator[tuple[Any, Any]]:
        yield from ((data, label) for data, label, _, _ in iterator)
        iterator.before_first()

    return epoch

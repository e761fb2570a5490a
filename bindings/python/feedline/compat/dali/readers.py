"""Each of `fn.readers` as a pipeline of its own, which takes `batch_size` too.

>>> reader = fl.compat.dali.readers.file(file_root="photos", random_shuffle=True, batch_size=64)
>>> images, labels = reader.run()
"""

from collections.abc import Callable, Iterator
from typing import Any

from feedline._errors import ArgumentError
from feedline.compat.dali import _media, _records
from feedline.compat.dali._reader import ReaderOperator
from feedline.compat.dali.pipeline import Pipeline
from feedline.compat.dali.tensors import TensorListCPU, TensorListGPU

__all__ = [
    "caffe",
    "caffe2",
    "coco",
    "file",
    "mxnet",
    "nemo_asr",
    "numpy",
    "sequence",
    "tfrecord",
    "video",
    "video_resize",
    "webdataset",
]

_NAME = "reader"


class TensorList(TensorListCPU):
    """One output of a reader's batch: a NumPy array for each sample."""

    def __getitem__(self, index: Any) -> Any:
        return TensorList(self._samples[index]) if isinstance(index, slice) else self.at(index)


class _DeviceList(TensorListGPU):
    """The same on a GPU: a `DeviceArray` for each sample."""

    def __getitem__(self, index: Any) -> Any:
        return self._samples[index]

    def as_tensor(self) -> Any:
        return super().as_tensor()._array


class Reader(Iterator[Any]):
    """An endless run of full batches. `fl.compat.dali.readers` makes one."""

    def __init__(self, pipeline: Pipeline, keys: list[str] | None) -> None:
        self._pipeline = pipeline
        self._keys = keys

    def run(self) -> Any:
        """The next batch: a tuple of TensorLists in DALI's order, or for tfrecord a dict."""
        outputs = tuple(
            (TensorList if isinstance(own, TensorListCPU) else _DeviceList)(
                own._samples, own.layout()
            )
            for own in self._pipeline.run()
        )
        return outputs if self._keys is None else dict(zip(self._keys, outputs, strict=True))

    __next__ = run

    def reader_meta(self, name: str | None = None) -> dict[str, int]:
        """`name` has no effect: there is only this reader."""
        return self._pipeline.reader_meta(_NAME)

    def epoch_size(self, name: str | None = None) -> int:
        """Of all shards, with their padding."""
        return self.reader_meta(name)["epoch_size_padded"]

    def close(self) -> None:
        """Ends the threads. Dropping the reader does the same."""
        self._pipeline.close()


def _standalone(operator: ReaderOperator) -> Callable[..., Reader]:
    def make(**keywords: Any) -> Reader:
        settings = [keywords.pop(name, None) for name in ("batch_size", "num_threads", "device_id")]
        outputs = operator(**keywords | {"name": _NAME})
        if settings[0] is None:
            raise ArgumentError(f"readers.{make.__name__} needs batch_size")
        keys = list(outputs) if isinstance(outputs, dict) else None
        pipeline = Pipeline(*settings)
        pipeline.set_outputs(list(outputs.values()) if keys else outputs)
        pipeline.build()
        return Reader(pipeline, keys)

    make.__name__ = make.__qualname__ = operator.describe.__name__
    make.__doc__ = f"{operator.describe.__doc__}\n\nIts own keywords: {', '.join(operator.own)}."
    return make


caffe = _standalone(_records.caffe)
caffe2 = _standalone(_records.caffe2)
file = _standalone(_records.file)
mxnet = _standalone(_records.mxnet)
numpy = _standalone(_records.numpy)
tfrecord = _standalone(_records.tfrecord)
webdataset = _standalone(_records.webdataset)
coco = _standalone(_media.coco)
nemo_asr = _standalone(_media.nemo_asr)
sequence = _standalone(_media.sequence)
video = _standalone(_media.video)
video_resize = _standalone(_media.video_resize)

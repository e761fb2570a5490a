"""Reads datasets where they lie and hands out batches of tensors, fast.

>>> import feedline as fl
>>> ds = fl.open("photos").map("image", fl.image.decode(), fl.image.random_resized_crop(224))
>>> for batch in fl.Loader(ds, batch_size=256, shuffle=True):
...     step(batch["image"], batch["label"])
"""

import importlib
from typing import TYPE_CHECKING, Any

# It must run before the native library is loaded.
from feedline import _runtime  # noqa: F401

# isort: split
from feedline import _general_ops, _native, array, audio, batch, image, json, readers, text, video
from feedline._batch import Batch
from feedline._collation import Pad
from feedline._combine import concat, mix, zip
from feedline._config import configure
from feedline._dataset import Dataset
from feedline._device import DeviceArray
from feedline._errors import (
    DataError,
    DataWarning,
    Error,
    NotFoundError,
    OptionError,
    SampleIndexError,
    StorageError,
    WorkerError,
)
from feedline._extensions import get_include, load_plugin, register_format
from feedline._feature import Feature
from feedline._general_ops import *  # noqa: F403
from feedline._loader import Loader, SkippedSample
from feedline._op import Op
from feedline._open import open
from feedline._samplers import BatchSampler, Sampler, bucketed, repeated_augmentation, weighted
from feedline._sheet import Sheet

if TYPE_CHECKING:
    from feedline import compat

__version__: str = _native.version()

__all__ = [
    "Batch",
    "BatchSampler",
    "DataError",
    "DataWarning",
    "Dataset",
    "DeviceArray",
    "Error",
    "Feature",
    "Loader",
    "NotFoundError",
    "Op",
    "OptionError",
    "Pad",
    "SampleIndexError",
    "Sampler",
    "Sheet",
    "SkippedSample",
    "StorageError",
    "WorkerError",
    "array",
    "audio",
    "batch",
    "bucketed",
    "compat",
    "concat",
    "configure",
    "get_include",
    "image",
    "json",
    "load_plugin",
    "mix",
    "open",
    "readers",
    "register_format",
    "repeated_augmentation",
    "text",
    "video",
    "weighted",
    "zip",
]
__all__ += _general_ops.__all__

# Tracebacks and pickles then use the public names, which outlive any private module.
for _name in __all__:
    if callable(globals().get(_name)):
        globals()[_name].__module__ = __name__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """The adapters would double the time of every import, so they wait for their first use."""
        if name != "compat":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module("feedline.compat")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

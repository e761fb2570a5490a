"""Other people's interfaces, on Feedline's readers."""

import importlib
from pathlib import Path
from types import ModuleType

from feedline import _native
from feedline.compat import dali, errors
from feedline.compat._holofile_source import HolofileSource
from feedline.compat._npy_loader import DataLayout, DataType, NPYLoader, Tensor
from feedline.compat._record_reader import FilenameQueue, FixedLengthRecordReader

__all__ = [
    "DataLayout",
    "DataType",
    "FilenameQueue",
    "FixedLengthRecordReader",
    "HolofileSource",
    "NPYLoader",
    "Tensor",
    "dali",
    "errors",
    "library_folder",
]


def library_folder() -> Path:
    """Where the package keeps libfeedline.so, libfeedline_c.so and libfeedline_mxnet.so."""
    return Path(_native.__file__).parent / "lib"


def __getattr__(name: str) -> ModuleType:
    """These import their frameworks, so they wait for their first use."""
    if name not in ("accelerate", "torch", "transformers"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")

"""Other people's interfaces, on Feedline's readers."""

from pathlib import Path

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
    """Where the package keeps libfeedline_mxnet.so and libfeedline_c.so."""
    return Path(_native.__file__).parent / "lib"

"""DALI's enumerations, with its numbers."""

import enum
from typing import Any

import numpy as np

from feedline._feature import dtype_name


class _Numbered(enum.Enum):
    def __int__(self) -> int:
        return int(self.value)


class DALIDataType(_Numbered):
    NO_TYPE = -1
    UINT8 = 0
    UINT16 = 1
    UINT32 = 2
    UINT64 = 3
    INT8 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    FLOAT16 = 8
    FLOAT = 9
    FLOAT64 = 10
    BOOL = 11
    STRING = 12
    FEATURE = 17
    IMAGE_TYPE = 20
    DATA_TYPE = 21
    INTERP_TYPE = 22
    TENSOR_LAYOUT = 23
    PYTHON_OBJECT = 24


class DALIImageType(_Numbered):
    RGB = 0
    BGR = 1
    GRAY = 2
    YCbCr = 3
    ANY_DATA = 4


class DALIInterpType(_Numbered):
    INTERP_NN = 0
    INTERP_LINEAR = 1
    INTERP_CUBIC = 2
    INTERP_LANCZOS3 = 3
    INTERP_TRIANGULAR = 4
    INTERP_GAUSSIAN = 5


def name_of(constant: Any) -> str:
    """Goes by the name, so that DALI's own constants work too."""
    return str(getattr(constant, "name", constant))


def numpy_name(constant: Any) -> str:
    if isinstance(constant, type):
        return dtype_name(constant)
    return "float32" if name_of(constant) == "FLOAT" else dtype_name(name_of(constant).lower())


def to_numpy_type(dali_type: Any) -> type[np.generic]:
    return np.dtype(numpy_name(dali_type)).type


def to_dali_type(framework_type: Any) -> DALIDataType:
    """Takes a type of NumPy or torch."""
    name = dtype_name(framework_type)
    return DALIDataType["FLOAT" if name == "float32" else name.upper()]

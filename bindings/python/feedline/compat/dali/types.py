"""The constants of `nvidia.dali.types` that readers take. DALI's own work too."""

from typing import Any

from feedline._feature import dtype_name

BOOL = "BOOL"
INT8 = "INT8"
INT16 = "INT16"
INT32 = "INT32"
INT64 = "INT64"
UINT8 = "UINT8"
UINT16 = "UINT16"
UINT32 = "UINT32"
UINT64 = "UINT64"
FLOAT16 = "FLOAT16"
FLOAT = "FLOAT"
FLOAT64 = "FLOAT64"

RGB = "RGB"
BGR = "BGR"
GRAY = "GRAY"
YCbCr = "YCbCr"

INTERP_NN = "INTERP_NN"
INTERP_LINEAR = "INTERP_LINEAR"
INTERP_TRIANGULAR = "INTERP_TRIANGULAR"
INTERP_CUBIC = "INTERP_CUBIC"


def _name(constant: Any) -> str:
    return str(getattr(constant, "name", constant))


def _dtype_name(constant: Any) -> str:
    return "float32" if _name(constant) == FLOAT else dtype_name(_name(constant).lower())

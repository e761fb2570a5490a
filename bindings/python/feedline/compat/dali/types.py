"""The constants and types of `nvidia.dali.types`."""

import dataclasses
from typing import Any

import numpy as np

from feedline import _arguments
from feedline.compat.dali import data_node as _nodes
from feedline.compat.dali._enums import DALIDataType as DALIDataType
from feedline.compat.dali._enums import DALIImageType as DALIImageType
from feedline.compat.dali._enums import DALIInterpType as DALIInterpType
from feedline.compat.dali._enums import to_dali_type as to_dali_type
from feedline.compat.dali._enums import to_numpy_type as to_numpy_type
from feedline.compat.dali.data_node import ScalarConstant as ScalarConstant

NO_TYPE = DALIDataType.NO_TYPE
UINT8 = DALIDataType.UINT8
UINT16 = DALIDataType.UINT16
UINT32 = DALIDataType.UINT32
UINT64 = DALIDataType.UINT64
INT8 = DALIDataType.INT8
INT16 = DALIDataType.INT16
INT32 = DALIDataType.INT32
INT64 = DALIDataType.INT64
FLOAT16 = DALIDataType.FLOAT16
FLOAT = DALIDataType.FLOAT
FLOAT64 = DALIDataType.FLOAT64
BOOL = DALIDataType.BOOL
STRING = DALIDataType.STRING
FEATURE = DALIDataType.FEATURE
IMAGE_TYPE = DALIDataType.IMAGE_TYPE
DATA_TYPE = DALIDataType.DATA_TYPE
INTERP_TYPE = DALIDataType.INTERP_TYPE
TENSOR_LAYOUT = DALIDataType.TENSOR_LAYOUT
PYTHON_OBJECT = DALIDataType.PYTHON_OBJECT

RGB = DALIImageType.RGB
BGR = DALIImageType.BGR
GRAY = DALIImageType.GRAY
YCbCr = DALIImageType.YCbCr
ANY_DATA = DALIImageType.ANY_DATA

INTERP_NN = DALIInterpType.INTERP_NN
INTERP_LINEAR = DALIInterpType.INTERP_LINEAR
INTERP_CUBIC = DALIInterpType.INTERP_CUBIC
INTERP_LANCZOS3 = DALIInterpType.INTERP_LANCZOS3
INTERP_TRIANGULAR = DALIInterpType.INTERP_TRIANGULAR
INTERP_GAUSSIAN = DALIInterpType.INTERP_GAUSSIAN

TensorLayout = str
NHWC = "HWC"
NCHW = "CHW"
NFHWC = "FHWC"
NFCHW = "FCHW"
SAME = ""

CPU_ONLY_DEVICE_ID = -99999


@dataclasses.dataclass(frozen=True)
class SampleInfo:
    """Which sample an external source is asked for."""

    idx_in_epoch: int
    idx_in_batch: int
    iteration: int
    epoch_idx: int


@dataclasses.dataclass(frozen=True)
class BatchInfo:
    """Which batch an external source is asked for. `iteration` counts within the epoch."""

    iteration: int
    epoch_idx: int


def Constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    layout: str | None = None,
    device: str | None = None,
    name: str | None = None,
) -> _nodes.DataNode:
    """A node with the same value in every sample."""
    if isinstance(value, bool | int | float) and (shape, layout, device) == (None, None, None):
        return ScalarConstant(value, dtype)
    if shape is not None:
        value = np.full(shape, value) if np.size(value) == 1 else np.reshape(value, shape)
    _arguments.check_choice("device", device or "cpu", ["cpu", "gpu"])
    node = _nodes.constant(value, dtype, layout)
    return node.gpu() if device == "gpu" else node


def ConstantNode(
    device: str, value: Any, dtype: Any, shape: Any, layout: str | None, name: str | None = None
) -> _nodes.DataNode:
    return Constant(value, dtype, shape, layout, device)

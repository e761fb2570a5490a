"""The Arm Compute Library's loader of .npy files."""

import dataclasses
import enum
import os
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline import _native
from feedline._arguments import wrong_type
from feedline._open import OnePath


class DataType(enum.Enum):
    QASYMM8 = 1
    S32 = 2
    F16 = 3
    F32 = 4


class DataLayout(enum.Enum):
    NCHW = 0
    NHWC = 1


_DTYPES: dict[DataType, np.dtype[Any]] = {
    DataType.QASYMM8: np.dtype(np.uint8),
    DataType.S32: np.dtype(np.int32),
    DataType.F16: np.dtype(np.float16),
    DataType.F32: np.dtype(np.float32),
}
_UNKNOWN_TYPE = 0


@dataclasses.dataclass(eq=False)
class Tensor:
    """A tensor that is described first, and allocated afterwards.

    Attributes:
        shape: With the innermost axis first, as in the Arm Compute Library.
        array: Its memory, with the axes in NumPy's order. A view into a larger array is padded.
    """

    shape: tuple[int, ...] = ()
    data_type: DataType = DataType.F32
    data_layout: DataLayout = DataLayout.NCHW
    array: NDArray[Any] | None = None

    def allocate(self) -> None:
        self.array = np.zeros(self.shape[::-1], _DTYPES[self.data_type])


def _number(name: str, value: Any, kind: type[enum.Enum]) -> int:
    if not isinstance(value, kind):
        wrong_type(name, f"a {kind.__name__}", value)
    return int(value.value)


class NPYLoader:
    """Fills a tensor from a .npy file. What the file or the tensor has wrong is a RuntimeError."""

    def __init__(self) -> None:
        self._native = _native.NPYLoader()
        self._lock = threading.Lock()

    def open(self, npy_filename: OnePath, file_layout: DataLayout = DataLayout.NCHW) -> None:
        """Reads the header. `file_layout` is that of the array in the file."""
        layout = _number("file_layout", file_layout, DataLayout)
        with self._lock:
            self._native.open(os.fsencode(npy_filename), layout)

    def is_open(self) -> bool:
        return self._native.is_open()

    def is_fortran(self) -> bool:
        return self._native.is_fortran()

    def init_tensor(self, tensor: Tensor, dt: DataType) -> None:
        """Gives `tensor` the file's shape, the type `dt`, which must be F32, and no memory."""
        if not isinstance(tensor, Tensor):
            wrong_type("tensor", "an fl.compat.Tensor", tensor)
        tensor.shape = tuple(self._native.shape(_number("dt", dt, DataType)))
        tensor.data_type, tensor.data_layout, tensor.array = dt, DataLayout.NCHW, None

    def fill_tensor(self, tensor: Tensor | NDArray[Any]) -> None:
        """Reads the elements, which works once. A bare array counts as NCHW."""
        array: Any = tensor
        layout = DataLayout.NCHW
        if isinstance(tensor, Tensor):
            array, layout = tensor.array, tensor.data_layout
        if array is None:
            raise RuntimeError("The tensor is not allocated")
        if not isinstance(array, np.ndarray) or not array.flags.writeable:
            wrong_type("tensor", "an fl.compat.Tensor or a writable array", array)
        kinds = (kind.value for kind, dtype in _DTYPES.items() if dtype == array.dtype)
        with self._lock:
            self._native.fill(
                array.shape[::-1],
                next(kinds, _UNKNOWN_TYPE),
                _number("data_layout", layout, DataLayout),
                array.ctypes.data,
                array.strides[::-1],
            )

"""Arrays on a GPU."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from feedline import _native
from feedline._arguments import integer
from feedline._errors import ArgumentError
from feedline._feature import Feature

_DLPACK_CUDA = 2


class DeviceArray:
    """An array on a GPU, for `torch.from_dlpack` and its like, which take it without a copy.

    Its memory is not reused until every stream that it was imported on has caught up.
    """

    def __init__(self, native: _native.DeviceTensor) -> None:
        self._native = native

    @property
    def dtype(self) -> Any:
        return Feature(self._native.dtype()).dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._native.shape())

    @property
    def device(self) -> str:
        return f"cuda:{self._native.device_id()}"

    def numpy(self) -> NDArray[Any]:
        """A copy on the host, once the streams that imported it have caught up."""
        return self._native.to_host()

    def __len__(self) -> int:
        if not self.shape:
            raise ArgumentError("a single value has no length")
        return self.shape[0]

    def __getitem__(self, index: int) -> "DeviceArray":
        """A row, without a copy."""
        return DeviceArray(self._native.row(range(len(self))[integer("the index", index)]))

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        # None is the default stream, and -1 asks for no synchronisation.
        if stream != -1:
            self._native.use_on(stream or 0)
        return self._native.share().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._native.device_id()

    def __array__(self, *args: object, **options: object) -> NoReturn:
        raise ArgumentError(f"the array is on {self.device}: call its numpy() for a copy")

    def __repr__(self) -> str:
        return f"<feedline.DeviceArray: {self.dtype} {self.shape} on {self.device}>"


def upload(array: NDArray[Any], device: str) -> DeviceArray:
    return DeviceArray(_native.to_device(np.asarray(array, order="C"), device))

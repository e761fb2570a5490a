"""What a pipeline's `run` gives: a TensorList for each output, with a Tensor for each sample."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline._device import DeviceArray, upload
from feedline._errors import Error
from feedline.compat.dali._enums import DALIDataType, to_dali_type

__all__ = ["TensorCPU", "TensorGPU", "TensorListCPU", "TensorListGPU"]


class _Tensor:
    def __init__(self, array: Any, layout: str = "", source: Callable[[], str] = str) -> None:
        self._array = array
        self._layout = layout
        self._source = source

    @property
    def dtype(self) -> DALIDataType:
        return to_dali_type(self._array.dtype)

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def ndim(self) -> int:
        return len(self._array.shape)

    def layout(self) -> str:
        return self._layout

    def source_info(self) -> str:
        """Where the sample was read from, if that is known."""
        return self._source()

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._array.__dlpack_device__()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._array.dtype} {self._array.shape}>"


class TensorCPU(_Tensor):
    """An array on the host. `np.asarray` views it."""

    def __init__(self, array: Any, layout: str = "", source: Callable[[], str] = str) -> None:
        super().__init__(np.asarray(array, order="C"), layout, source)

    @property
    def __array_interface__(self) -> Any:
        return self._array.__array_interface__

    def as_cpu(self) -> TensorCPU:
        return self

    def data_ptr(self) -> int:
        return int(self._array.ctypes.data)

    def copy_to_external(self, ptr: int | ctypes.c_void_p) -> None:
        """`ptr` is the address of enough memory on the host."""
        ctypes.memmove(ptr, self.data_ptr(), self._array.nbytes)


class TensorGPU(_Tensor):
    """An array on a GPU, for `torch.from_dlpack` and its like."""

    def as_cpu(self) -> TensorCPU:
        return TensorCPU(self._array.numpy(), self._layout, self._source)

    def numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        return np.asarray(self.as_cpu())


class _TensorList:
    _tensor: type[_Tensor]

    def __init__(
        self, samples: Any, layout: str | None = "", sources: Callable[[int], str] | None = None
    ) -> None:
        """`samples` is a list of arrays, or one array whose first axis counts them."""
        self._samples = samples
        self._layout = layout or ""
        self._sources = sources or (lambda _: "")

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> Any:
        row = range(len(self))[index]
        return self._tensor(self._samples[row], self._layout, lambda: self._sources(row))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    @property
    def dtype(self) -> DALIDataType:
        return to_dali_type(self._samples[0].dtype)

    def shape(self) -> list[tuple[int, ...]]:
        return [tuple(self._samples[row].shape) for row in range(len(self))]

    def ndim(self) -> int:
        return len(self._samples[0].shape)

    def layout(self) -> str:
        return self._layout

    def is_dense_tensor(self) -> bool:
        return not isinstance(self._samples, list) or len(set(self.shape())) == 1

    def _batch_layout(self) -> str:
        return self._layout and f"N{self._layout}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)}>"


class TensorListCPU(_TensorList):
    """One output of a batch, on the host."""

    _tensor = TensorCPU

    def at(self, index: int) -> NDArray[Any]:
        return np.asarray(self._samples[index])

    def as_array(self) -> NDArray[Any]:
        """All samples stacked, which needs them to be of one shape."""
        if not self.is_dense_tensor():
            first, other = list(dict.fromkeys(self.shape()))[:2]
            raise Error(
                f"the samples differ in shape, as {first} and {other}: "
                "resize or pad them, or take each with at()"
            )
        self._samples = np.asarray(self._samples)
        return np.asarray(self._samples)

    def as_tensor(self) -> TensorCPU:
        return TensorCPU(self.as_array(), self._batch_layout())

    def as_cpu(self) -> TensorListCPU:
        return self

    def data_ptr(self) -> int:
        return self.as_tensor().data_ptr()

    def copy_to_external(self, ptr: int | ctypes.c_void_p) -> None:
        """Writes one sample after another."""
        TensorCPU(np.concatenate([np.ravel(own) for own in self._samples])).copy_to_external(ptr)

    def _on(self, device: str) -> TensorListGPU:
        if self.is_dense_tensor():
            return TensorListGPU(upload(self.as_array(), device), self._layout, self._sources)
        samples = [upload(sample, device) for sample in self._samples]
        return TensorListGPU(samples, self._layout, self._sources)


class TensorListGPU(_TensorList):
    """One output of a batch, on a GPU."""

    _tensor = TensorGPU

    def as_tensor(self) -> TensorGPU:
        samples = self._samples
        if isinstance(samples, list):
            samples = upload(self.as_cpu().as_array(), samples[0].device)
        return TensorGPU(samples, self._batch_layout())

    def as_cpu(self) -> TensorListCPU:
        own = self._samples
        samples = [sample.numpy() for sample in own] if isinstance(own, list) else own.numpy()
        return TensorListCPU(samples, self._layout, self._sources)

    def _on(self, device: str) -> TensorListGPU:
        return self


TensorList = TensorListCPU | TensorListGPU


def tensor_list(column: Any, layout: str, sources: Callable[[int], str]) -> TensorList:
    """For a field of a loader's batch."""
    is_on_gpu = isinstance(column[0] if isinstance(column, list) else column, DeviceArray)
    return (TensorListGPU if is_on_gpu else TensorListCPU)(column, layout, sources)

"""A client of MXNet's C interface for iterators, which drives its own library or Feedline's."""

import ctypes as c
import importlib.util
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

_DTYPES = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64"]


def original_library() -> Path:
    """Found without importing the package, which is slow."""
    package = importlib.util.find_spec("mxnet")
    assert package and package.origin
    return Path(package.origin).with_name("libmxnet.so")


class Library:
    def __init__(self, path: Path) -> None:
        self._library = c.CDLL(str(path))
        self._library.MXGetLastError.restype = c.c_char_p

    def call(self, function: str, *arguments: Any, results: tuple[Any, ...] = ()) -> list[Any]:
        """`results` are the types of the values that the last arguments point to."""
        places = [kind() for kind in results]
        if getattr(self._library, function)(*arguments, *map(c.byref, places)) != 0:
            raise RuntimeError(self._library.MXGetLastError().decode(errors="replace"))
        return places

    def number(self, function: str, handle: c.c_void_p) -> int:
        return int(self.call(function, handle, results=(c.c_int,))[0].value)

    def creators(self) -> dict[str, tuple[c.c_void_p, dict[str, str]]]:
        """Each iterator's creator, and the types of its parameters."""
        count, handles = self.call("MXListDataIters", results=(c.c_uint, c.POINTER(c.c_void_p)))
        kinds = (c.c_char_p, c.c_char_p, c.c_uint, *[c.POINTER(c.c_char_p)] * 3)
        found = {}
        for handle in map(c.c_void_p, handles[: count.value]):
            name, _, size, names, types, _ = self.call(
                "MXDataIterGetIterInfo", handle, results=kinds
            )
            table = {names[i].decode(): types[i].decode() for i in range(size.value)}
            found[name.value.decode()] = (handle, table)
        return found

    def take_array(self, function: str, *arguments: Any) -> Any:
        """A copy of the array that a call makes; of a CSR one, (shape, values, starts, columns)."""
        (handle,) = self.call(function, *arguments, results=(c.c_void_p,))
        self.call("MXNDArrayWaitToRead", handle)
        kinds = (c.c_int, c.POINTER(c.c_int))
        rank, extents = self.call("MXNDArrayGetShapeEx", handle, results=kinds)
        shape = extents[: rank.value]
        result: Any
        if self.number("MXNDArrayGetStorageType", handle) == 0:
            result = np.empty(shape, _DTYPES[self.number("MXNDArrayGetDType", handle)])
            address = c.c_void_p(result.ctypes.data)
            self.call("MXNDArraySyncCopyToCPU", handle, address, c.c_size_t(result.size))
        else:
            parts = [self.take_array("MXNDArrayGetAuxNDArray", handle, i) for i in (0, 1)]
            result = (shape, self.take_array("MXNDArrayGetDataNDArray", handle), *parts)
        self.call("MXNDArrayFree", handle)
        return result


class DataIter:
    """Iterating goes on from where it stands, and gives (data, label, index, pad)."""

    def __init__(self, library: Library, name: str, parameters: Mapping[str, Any]) -> None:
        strings = c.c_char_p * len(parameters)
        keys = strings(*(key.encode() for key in parameters))
        values = strings(*(str(value).encode() for value in parameters.values()))
        creator = library.creators()[name][0]
        self._library = library
        (self._handle,) = library.call(
            "MXDataIterCreateIter", creator, len(parameters), keys, values, results=(c.c_void_p,)
        )

    def __iter__(self) -> Iterator[tuple[Any, Any, list[int], int]]:
        library, handle = self._library, self._handle
        while library.number("MXDataIterNext", handle):
            kinds = (c.POINTER(c.c_uint64), c.c_uint64)
            index, size = library.call("MXDataIterGetIndex", handle, results=kinds)
            yield (
                library.take_array("MXDataIterGetData", handle),
                library.take_array("MXDataIterGetLabel", handle),
                index[: size.value],
                library.number("MXDataIterGetPadNum", handle),
            )

    def before_first(self) -> None:
        self._library.call("MXDataIterBeforeFirst", self._handle)

    def free(self) -> None:
        self._library.call("MXDataIterFree", self._handle)

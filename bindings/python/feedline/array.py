"""Ops on arrays of any kind, for `Dataset.map`. They follow NumPy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from feedline import _native
from feedline._arguments import integer, number, optional_integer
from feedline._feature import Feature, dtype_name, native_schema
from feedline._op import op
from feedline._values import sample_values

__all__ = ["add", "cast", "decode_npy", "lookup", "slice", "transpose", "view"]


@op
def view(dtype: Any, shape: int | Sequence[int | None] = (-1,)) -> _native.Op:
    """Takes an array's bytes as `dtype` and `shape`, in which one extent may be -1 or None."""
    extents = Feature(dtype, shape).shape
    return _native.view(dtype_name(dtype), [-1 if n is None else n for n in extents])


@op
def slice(
    start: int | None = None, stop: int | None = None, step: int = 1, axis: int = 0
) -> _native.Op:
    """Python's `start:stop:step`, along one axis."""
    first, last = optional_integer("start", start, bits=62), optional_integer("stop", stop, bits=62)
    return _native.slice(first, last, integer("step", step), integer("axis", axis, bits=32))


@op
def cast(dtype: Any) -> _native.Op:
    """Converts the values. One that an integer type cannot hold is a data error: none wraps."""
    return _native.cast(dtype_name(dtype))


@op
def transpose(axes: Sequence[int] | None = None) -> _native.Op:
    """Reorders the axes, or reverses them."""
    return _native.transpose([integer("an axis", axis, bits=32) for axis in axes or ()])


@op
def add(value: float) -> _native.Op:
    """Adds a number and keeps the type, as in `add(-1)` for labels that count from 1."""
    return _native.add(number("value", value))


@op
def lookup(table: Mapping[Any, Any] | Sequence[Any], default: Any = None) -> _native.Op:
    """Replaces each integer or text by its entry of a dict, or an integer by an array's row.

    A key that is not there gets `default`, and without one is a data error.
    """
    parts = {} if default is None else {"default": default}
    if isinstance(table, Mapping):
        parts |= {"keys": list(table), "values": np.array(list(table.values()))}
    else:
        parts["values"] = np.array(table)
    return _native.lookup(sample_values(parts))


@op
def decode_npy(feature: Feature | None = None) -> _native.Op:
    """The array in the bytes of a .npy file. Without `feature`, the first 100 samples decide."""
    return _native.decode_npy(native_schema(None if feature is None else {"array": feature}))

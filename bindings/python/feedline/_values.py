"""Brings users' values into the few forms that the native module takes."""

import os
import types
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline._arguments import wrong_type
from feedline._errors import Error, OptionError

_DEEPEST = 64


def plain(name: str, value: Any, depth: int = 0) -> Any:
    """A copy of an option's value, made only of what JSON has."""
    if value is None or type(value) in (str, bool, int, float):
        return value
    if isinstance(value, str | bytes | os.PathLike):
        return str(os.fsdecode(value))
    if depth >= _DEEPEST:
        raise OptionError(f"{name} is nested more than {_DEEPEST} deep")
    if isinstance(value, Mapping):
        return {str(key): plain(name, item, depth + 1) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(name, value.tolist(), depth + 1)
    if isinstance(value, int):
        return int(value)
    if not isinstance(value, Iterable):
        wrong_type(name, "a number, a string, a list or a dict", value)
    return [plain(name, item, depth + 1) for item in value]


def indices(name: str, values: Any) -> NDArray[np.int64]:
    """A copy, as a vector of int64."""
    array = np.array(values if hasattr(values, "__array__") else list(values))
    if array.ndim != 1 or (array.size > 0 and array.dtype.kind not in "iu"):
        wrong_type(name, "a flat sequence of integers", values)
    if array.dtype == np.uint64 and array.size > 0 and array.max() >= 2**63:
        raise OptionError(f"{name} is out of range: {array.max()}")
    return array.astype(np.int64, copy=False)


def as_bfloat16(bits: NDArray[np.uint16]) -> Any:
    try:
        import ml_dtypes
    except ImportError:
        raise OptionError(
            "NumPy has no bfloat16: install ml_dtypes, or use output='torch', 'jax' or 'dlpack'"
        ) from None
    return bits.view(ml_dtypes.bfloat16)


def for_native(function: Callable[..., Any]) -> Callable[..., Any]:
    """A weak proxy that native code can hold. The caller keeps `function` alive.

    The garbage collector cannot see into native objects, so a strong reference there would keep
    every cycle through a user's function alive, and with it a loader's threads.
    """
    # Not a WeakMethod, whose callback is Python code and can swallow a Ctrl-C.
    method = function.__func__ if isinstance(function, types.MethodType) else None
    reference = weakref.ref(
        function.__self__ if isinstance(function, types.MethodType) else function
    )

    def call(*args: Any) -> Any:
        target: Any = reference()
        if target is None:
            raise Error("the dataset or loader of this function is gone")
        try:
            return method(target, *args) if method else target(*args)
        except StopIteration as stop:
            # It would pass for the end of the epoch.
            raise RuntimeError("a function that Feedline called raised StopIteration") from stop

    return call

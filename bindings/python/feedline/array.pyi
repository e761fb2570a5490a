# tools/op_stubs.py writes this file from the ops' option tables.

from collections.abc import Mapping, Sequence
from typing import Any

from feedline._feature import Feature
from feedline._op import Op

__all__ = [
    "add",
    "cast",
    "decode_npy",
    "lookup",
    "slice",
    "transpose",
    "view",
]

def view(
    dtype: Any,
    shape: int | Sequence[int | None] = (-1,),
) -> Op:
    """Takes an array's bytes as another type and shape.

    Args:
        dtype: The result's type.
        shape: The result's shape. One extent may be -1 or None, and then takes what is left.
    """

def slice(
    start: int | None = None,
    stop: int | None = None,
    step: int = 1,
    axis: int = 0,
) -> Op:
    """Takes Python's `start:stop:step` along one axis.

    Args:
        start: The first position. A negative one counts from the end.
        stop: The position before which it stops. A negative one counts from the end.
        step: The distance between positions. A negative one goes backwards.
        axis: The axis. A negative one counts from the last.
    """

def cast(
    dtype: Any,
) -> Op:
    """Converts the values to another type.

    A value that an integer type cannot hold is a data error, and never wraps.

    Args:
        dtype: The result's type.
    """

def transpose(
    axes: int | Sequence[int] | None = None,
) -> Op:
    """Reorders the axes.

    Args:
        axes: For each axis of the result, the input's. By default they are reversed.
    """

def add(
    value: float,
) -> Op:
    """Adds a number and keeps the type, as in `add(-1)` for labels that count from 1.

    A sum that an integer type cannot hold is a data error.

    Args:
        value: The number to add.
    """

def lookup(
    table: Mapping[Any, Any] | Sequence[Any],
    default: Any = None,
) -> Op:
    """Replaces each integer or text by its entry in a table.

    Args:
        table: A dict whose keys are integers or text, or an array with a row for each integer from
            0.
        default: The value for a key that is not in the table, which otherwise is a data error.
    """

def decode_npy(
    feature: Feature | None = None,
) -> Op:
    """Decodes the array in the bytes of a .npy file.

    Args:
        feature: The arrays' type and shape. Without it, the first 100 samples decide.
    """

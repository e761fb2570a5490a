# tools/op_stubs.py writes this file from the ops' option tables.

from collections.abc import Mapping, Sequence
from typing import Any

from feedline._feature import Feature
from feedline._op import Op

__all__ = [
    "add",
    "cast",
    "clip",
    "decode_npy",
    "decode_tensor_proto",
    "lookup",
    "multiply",
    "one_hot",
    "random_crop",
    "random_flip",
    "reshape",
    "slice",
    "squeeze",
    "standardize",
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

def random_crop(
    shape: int | Sequence[int | None],
    also: str | Sequence[str] | None = None,
    foreground: str | None = None,
    foreground_p: float = 0,
    pad_if_needed: bool = False,
    fill: float = 0,
) -> Op:
    """Cuts a box out at a random place.

    Of an array in a file, only that box is read, unless an op before this one computes with the
    values.

    Args:
        shape: The box's extents on the last axes. None takes a whole axis.
        also: Other fields that are cut at the same place.
        foreground: A field whose elements are not 0 where something of interest lies.
        foreground_p: The probability that the box is centred on such an element.
        pad_if_needed: Pads an array that is smaller than the box. Otherwise that is a data error.
        fill: What it is padded with. The fields of `also` get 0.
    """

def random_flip(
    axis: int | Sequence[int],
    p: float = 0.5,
    also: str | Sequence[str] | None = None,
) -> Op:
    """Reverses an axis at random.

    Args:
        axis: The axis, or several that each get a draw of their own.
        p: The probability that an axis is reversed.
        also: Other fields that are reversed alike.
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

def squeeze(
    axis: int | None = None,
) -> Op:
    """Removes axes of length 1, such as the channel of a decoded mask.

    Args:
        axis: The axis to remove. By default, all of length 1.
    """

def reshape(
    shape: int | Sequence[int | None],
) -> Op:
    """Gives the elements another shape, in the same order.

    Args:
        shape: The result's shape. One extent may be -1 or None, and then takes what is left.
    """

def add(
    value: float,
) -> Op:
    """Adds a number and keeps the type, as in `add(-1)` for labels that count from 1.

    A sum that an integer type cannot hold is a data error.

    Args:
        value: The number to add.
    """

def multiply(
    value: float,
) -> Op:
    """Multiplies by a number and keeps the type.

    A product that an integer type cannot hold is a data error.

    Args:
        value: The factor.
    """

def clip(
    min: float | None = None,
    max: float | None = None,
) -> Op:
    """Limits the values to a range, and keeps the type.

    Args:
        min: The least value.
        max: The greatest value.
    """

def standardize(
    axes: int | Sequence[int] | None = None,
    eps: float = 0.0,
) -> Op:
    """Subtracts each sample's own mean, and divides by its own deviation.

    The result is float32, or float64 if the input is. Values that are all equal become 0.

    Args:
        axes: The axes over which those two are taken. By default, all.
        eps: Added to the variance.
    """

def one_hot(
    num_classes: int,
    dtype: Any = "float32",
) -> Op:
    """Replaces each label by a row that is 1 at that label, along a new last axis.

    Args:
        num_classes: The rows' length. A label beyond it is a data error.
        dtype: The result's type.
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

def decode_tensor_proto(
    feature: Feature | None = None,
) -> Op:
    """Decodes the numbers that `tf.io.serialize_tensor` has written.

    Args:
        feature: The arrays' type and shape. Without it, the first 100 samples decide.
    """

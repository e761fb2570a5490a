"""Batches, and the array types that they hold."""

from collections.abc import Callable
from typing import Any, Self, cast

import numpy as np

from feedline._arguments import check_choice
from feedline._device import DeviceArray
from feedline._errors import OptionError


class Batch(dict[str, Any]):
    """A dict from field to array. A field of variable shape is a list, and text a list of `str`.

    Attributes:
        index: int64: the sample in each row.
        valid: bool: false for filler rows, and where another sample replaces a bad one.
    """

    index: Any = None
    valid: Any = None

    def copy(self) -> Self:
        twin = type(self)(self)
        twin.index, twin.valid = self.index, self.valid
        return twin

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}: {_summary(value)}" for name, value in self.items())
        return f"<feedline.Batch {fields}>"


def _summary(value: Any) -> str:
    if isinstance(value, list):
        return f"list of {len(value)}"
    if hasattr(value, "dtype"):
        return f"{value.dtype} {tuple(value.shape)}"
    return type(value).__name__


def importer(output: str) -> Callable[[Any], Any] | None:
    """The function that turns a DLPack array into one of `output`, if one is needed."""
    check_choice("output", output, ["numpy", "torch", "jax", "dlpack"])
    if output == "torch":
        import torch

        return cast(Callable[[Any], Any], torch.from_dlpack)
    if output == "jax":
        from feedline import _jax

        return _jax.adopt
    return None


def _is_on_gpu(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_on_gpu, value[:1]))
    return isinstance(value, DeviceArray)


def make_batch(parts: tuple[dict[str, Any], Any, Any], output: str = "numpy") -> Batch:
    adopt = importer(output)

    def convert(name: str, value: Any) -> Any:
        if adopt is None or isinstance(value, str):
            return value
        if isinstance(value, list | tuple):
            return type(value)(convert(name, item) for item in value)
        try:
            return adopt(value)
        except OptionError as error:
            raise OptionError(f"field {name!r}: {error}") from None

    fields, index, valid = parts
    if adopt is not None:
        # JAX would tie these to the CPU, and a step could not take them beside the fields.
        if output == "jax" and any(map(_is_on_gpu, fields.values())):
            index, valid = np.from_dlpack(index), np.from_dlpack(valid)
        else:
            index, valid = convert("index", index), convert("valid", valid)
        fields = {name: convert(name, value) for name, value in fields.items()}
    batch = Batch(fields)
    batch.index, batch.valid = index, valid
    return batch

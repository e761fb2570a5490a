"""Batches, and the array types that they hold."""

from collections.abc import Callable
from typing import Any, Self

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
    """The function that adopts a DLPack array's memory for `output`, if one is needed."""
    check_choice("output", output, ["numpy", "torch", "jax", "dlpack"])
    adopt: Callable[[Any], Any] | None = None
    if output == "torch":
        import torch

        adopt = torch.from_dlpack
    elif output == "jax":
        import jax.dlpack

        def adopt(array: Any) -> Any:
            adopted = jax.dlpack.from_dlpack(array)
            if adopted.dtype in (np.int32, np.uint32, np.float32):
                _check_narrowing(array, adopted.dtype)
            return adopted

    return adopt


def _check_narrowing(array: Any, dtype: np.dtype[Any]) -> None:
    """JAX makes 64-bit types 32-bit. Floats may round, but no value may leave its type's range."""
    if not isinstance(array, DeviceArray):
        array = np.from_dlpack(array)
    if array.dtype == dtype:
        return
    values = array.numpy() if isinstance(array, DeviceArray) else array
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    outside = values[np.isfinite(values) & ((values < limits.min) | (values > limits.max))]
    if outside.size > 0:
        raise OptionError(
            f"JAX would narrow {values.dtype} to {dtype}, which cannot hold {outside[0]}: "
            "call jax.config.update('jax_enable_x64', True), or leave the field out"
        )


def make_batch(parts: tuple[dict[str, Any], Any, Any], adopt: Callable[[Any], Any] | None) -> Batch:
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
        fields = {name: convert(name, value) for name, value in fields.items()}
        index, valid = convert("index", index), convert("valid", valid)
    batch = Batch(fields)
    batch.index, batch.valid = index, valid
    return batch

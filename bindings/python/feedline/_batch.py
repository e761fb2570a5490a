"""Batches, and the array types that they hold."""

from collections.abc import Callable
from typing import Any, Self

from feedline._arguments import check_choice


class Batch(dict[str, Any]):
    """A dict from field to array. A field of variable shape is a list, and text a list of `str`.

    Attributes:
        index: int64: the sample in each row.
        valid: bool: false for filler rows and for the stand-ins of bad samples.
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

        adopt = jax.dlpack.from_dlpack
    return adopt


def make_batch(parts: tuple[dict[str, Any], Any, Any], adopt: Callable[[Any], Any] | None) -> Batch:
    def convert(value: Any) -> Any:
        if adopt is None or isinstance(value, str):
            return value
        return type(value)(map(convert, value)) if isinstance(value, list | tuple) else adopt(value)

    fields, index, valid = parts
    if adopt is not None:
        fields = {name: convert(value) for name, value in fields.items()}
        index, valid = convert(index), convert(valid)
    batch = Batch(fields)
    batch.index, batch.valid = index, valid
    return batch

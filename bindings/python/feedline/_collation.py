"""Padding, and the forms other than a `Batch` in which a loader hands out its rows."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from feedline._arguments import check_choice, integer, number, text, wrong_type
from feedline._batch import Batch
from feedline._device import DeviceArray, upload
from feedline._errors import OptionError

Collate = Callable[[list[dict[str, Any]]], Any]


@dataclasses.dataclass(frozen=True)
class Pad:
    """How a loader stacks a field whose shape varies. A None is an empty row.

    Attributes:
        value: What fills the rest of each row.
        side: Where the filling goes.
        multiple: The axes that vary are rounded up to a multiple of this.
        mask: Names a new field of bools over those axes, which are false for the filling.
    """

    value: float = 0
    side: Literal["right", "left"] = "right"
    multiple: int = 1
    mask: str | None = None

    def __post_init__(self) -> None:
        self._native()

    def _native(self) -> tuple[float, str, int, str]:
        check_choice("side", self.side, ["right", "left"])
        mask = "" if self.mask is None else text("mask", self.mask)
        return (
            number("a fill value", self.value),
            self.side,
            integer("multiple", self.multiple),
            mask,
        )


def native_pads(pads: Mapping[str, float | Pad] | None) -> dict[str, Any]:
    if not isinstance(pads, Mapping | None):
        wrong_type("pad", "a dict from field to fill value or fl.Pad", pads)
    return {
        field: (pad if isinstance(pad, Pad) else Pad(pad))._native()
        for field, pad in (pads or {}).items()
    }


def finisher(
    collate: Collate | None, as_tuple: Sequence[str] | None, has_batch_axis: bool
) -> Callable[[Batch], Any] | None:
    """What turns a batch into that which the loader hands out, if anything does."""
    if collate is not None:
        if not callable(collate):
            wrong_type("collate", "a function of a list of samples", collate)
        if as_tuple is not None or not has_batch_axis:
            raise OptionError("collate needs a batch_size or a batch_sampler, and no as_tuple")
        return lambda batch: collate(_samples_of(batch))
    if as_tuple is None:
        return None
    if isinstance(as_tuple, str) or not isinstance(as_tuple, Sequence) or not as_tuple:
        wrong_type("as_tuple", "a tuple of fields", as_tuple)
    names = [text("a field", name) for name in as_tuple]

    def to_tuple(batch: Batch) -> tuple[Any, ...]:
        for name in names:
            check_choice("field", name, batch)
        rows = valid_rows(batch) if has_batch_axis else batch
        return tuple(rows[name] for name in names)

    return to_tuple


def on_host(array: Any) -> NDArray[Any]:
    if isinstance(array, DeviceArray):
        return array.numpy()
    if hasattr(array, "__array__"):
        return np.asarray(array.cpu() if hasattr(array, "cpu") else array)
    return np.from_dlpack(array)


def kept_rows(valid: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The valid ones. If there is none, all stay, so that every rank takes its step."""
    return np.flatnonzero(valid) if valid.any() else np.arange(len(valid))


def valid_rows(batch: Batch) -> Batch:
    valid = on_host(batch.valid)
    rows = kept_rows(valid)
    if len(rows) == len(valid):
        return batch
    kept = Batch({name: _take(column, rows) for name, column in batch.items()})
    kept.index, kept.valid = _take(batch.index, rows), _take(batch.valid, rows)
    return kept


def _take(column: Any, rows: NDArray[np.intp]) -> Any:
    if isinstance(column, list):
        return [column[row] for row in rows]
    if isinstance(column, tuple):
        return _take_sparse(column, rows)
    if isinstance(column, DeviceArray):
        return upload(column.numpy()[rows], column.device)
    return _indexable(column)[rows]


def _take_sparse(triple: tuple[Any, ...], rows: NDArray[np.intp]) -> tuple[Any, ...]:
    values, columns, starts = triple
    bounds = on_host(starts)
    lengths = np.diff(bounds)
    entries = np.flatnonzero(np.repeat(np.isin(np.arange(len(lengths)), rows), lengths))
    new_starts = np.concatenate([[0], np.cumsum(lengths[rows])])
    return _take(values, entries), _take(columns, entries), _like(starts, new_starts)


def _like(model: Any, array: NDArray[Any]) -> Any:
    if isinstance(model, DeviceArray):
        return upload(array, model.device)
    if hasattr(model, "new_tensor"):
        return model.new_tensor(array)
    if hasattr(model, "__array_namespace__"):
        return model.__array_namespace__().asarray(array)
    return array


def _indexable(column: Any) -> Any:
    """A bare DLPack array has no indexing."""
    return column if hasattr(column, "__getitem__") else np.from_dlpack(column)


def _samples_of(batch: Batch) -> list[dict[str, Any]]:
    columns = {name: _indexable(column) for name, column in batch.items()}
    return [
        {name: _as_in_a_sample(column[row]) for name, column in columns.items()}
        for row in kept_rows(on_host(batch.valid)).tolist()
    ]


def _as_in_a_sample(value: Any) -> Any:
    return value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value

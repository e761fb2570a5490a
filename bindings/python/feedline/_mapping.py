"""The forms of `Dataset.map`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from feedline import _native
from feedline._arguments import checked_keywords, integer, number, text, wrong_type
from feedline._errors import OptionError
from feedline._feature import Feature
from feedline._fields import json_value
from feedline._functions import Function, Inferred, Parallel
from feedline._op import FieldsOp, Op, flatten
from feedline._probes import inferring
from feedline._recipe import Recipe

if TYPE_CHECKING:
    from feedline._dataset import Dataset

Fields = str | Sequence[str] | Literal[False] | None
Step = Op | FieldsOp | Callable[..., Any]


def field_names(argument: str, fields: Fields) -> list[str] | Literal[False]:
    if fields is False:
        return False
    names = fields if isinstance(fields, list | tuple) else [] if fields is None else [fields]
    return [text(argument, name) for name in names]


def _flip_pairs(pairs: Sequence[Sequence[int]] | None) -> list[tuple[int, int]] | None:
    if pairs is None:
        return None
    if any(np.shape(pair) != (2,) for pair in pairs):
        wrong_type("flip_pairs", "a list of pairs", pairs)
    return [(integer("a keypoint", a, 32), integer("a keypoint", b, 32)) for a, b in pairs]


def _flat(steps: Iterable[Any]) -> Iterator[Any]:
    for step in steps:
        yield from _flat(step) if isinstance(step, list | tuple) else [step]


def _is_function(step: Any) -> bool:
    # Left uncalled, as in map("image", fl.image.decode), it is a slip and gets the error for ops.
    return callable(step) and not str(getattr(step, "__module__", "")).startswith("feedline")


@checked_keywords
def map_field(
    self: Dataset,
    field: str,
    *ops: Step | Sequence[Step],
    to: str | None = None,
    boxes: str | Literal[False] | None = None,
    masks: Fields = (),
    keypoints: Fields = (),
    flip_pairs: Sequence[Sequence[int]] | None = None,
    mask_fill: float = 0,
    schema: Mapping[str, Feature] | None = None,
    rng: bool = False,
    parallel: Parallel = None,
) -> Dataset:
    moved = {
        "boxes": boxes if boxes is None or boxes is False else text("boxes", boxes) or None,
        "masks": field_names("masks", masks),
        "keypoints": field_names("keypoints", keypoints),
        "flip_pairs": _flip_pairs(flip_pairs),
        "mask_fill": number("mask_fill", mask_fill),
    }
    steps = list(_flat(ops))
    if steps and isinstance(steps[-1], FieldsOp) and to is None:
        *before, last = steps
        if before or schema or rng or parallel:
            self = map_field(self, field, *before, schema=schema, rng=rng, parallel=parallel)
        native = last._native(self._native, field)
        return type(self)(native, Recipe("Dataset.map", self, field, last))
    functions = sum(map(_is_function, steps))
    if not functions:
        if schema or rng or parallel:
            raise OptionError("schema, rng and parallel are for a Python function among the ops")
        return _map_ops(self, field, steps, to, moved)

    result = field if to is None else text("to", to) or field
    if strangers := set(schema or ()) - {result, *self.schema}:
        raise OptionError(f"schema declares {min(strangers)!r}, but the function makes {result!r}")
    for are_functions, run in itertools.groupby(steps, _is_function):
        if not are_functions:
            self, field = _map_ops(self, field, list(run), result, moved), result
            continue
        for function in run:
            functions -= 1
            declared = None if functions else schema
            self = map_function(self, function, declared, rng, parallel, field=field, to=result)
            field = result
    return self


def _map_ops(
    dataset: Dataset, field: str, ops: list[Any], to: str | None, moved: dict[str, Any]
) -> Dataset:
    flat = flatten(ops)
    target = "" if to is None else text("to", to)
    with inferring():
        native = dataset._native.map_ops(field, [op._native for op in flat], target, moved)
    return type(dataset)(native, Recipe("Dataset.map", dataset, field, *flat, to=to, **moved))


@checked_keywords
def map_samples(
    self: Dataset,
    function: Callable[..., Mapping[str, Any]],
    schema: Mapping[str, Feature] | None = None,
    rng: bool = False,
    parallel: Parallel = None,
) -> Dataset:
    return map_function(self, function, schema, rng, parallel)


def map_function(
    dataset: Dataset,
    code: Callable[..., Any],
    schema: Mapping[str, Feature] | None,
    rng: bool,
    parallel: Parallel,
    field: str = "",
    to: str = "",
    inferred: Inferred | None = None,
) -> Dataset:
    """With `field`, `code` makes the value of `to` from that. Stored pickles name this function."""

    def make(index: int, sample: dict[str, Any], key: int) -> Any:
        given = sample[field] if field else sample
        result = code(given, np.random.default_rng(key)) if rng else code(given)
        if not field:
            return result
        # It is one value, so it is not taken apart into fields.
        if isinstance(result, Mapping):
            return {to: json_value(to, result)}
        return {to: list(result) if isinstance(result, tuple) else result}

    function = Function(make, code, parallel, uses_key=bool(rng))

    def make_dataset(options: dict[str, Any]) -> tuple[_native.Dataset, Any]:
        options |= {"field": field, "to": to}
        return _native.map_function(dataset._native, function.native, options)

    native, inferred = function.bind(make_dataset, schema, inferred, dataset._native)
    options = {"schema": dict(schema or {}), "rng": rng, "parallel": parallel}
    recipe = Recipe(
        "_mapping.map_function", dataset, code, **options, field=field, to=to, inferred=inferred
    )
    recipe.functions = [function]
    return type(dataset)(native, recipe)

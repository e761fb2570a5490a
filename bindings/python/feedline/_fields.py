"""Brings the samples that users' code returns into the few forms that the native module takes."""

import json
import sys
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from feedline._arguments import wrong_type
from feedline._errors import OptionError

_DEEPEST = 64


class _Json(NamedTuple):
    text: str


def _is_bytes(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype == np.uint8 and value.ndim == 1
    return isinstance(value, bytes | bytearray | memoryview)


def _as_array(value: Any) -> Any:
    """None if it is ragged."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        value = value.detach()
        if value.dtype == torch.bfloat16:
            return (np.asarray(value.view(torch.int16), order="C").view(np.uint16),)
    try:
        return np.asarray(value)
    except ValueError:
        return None


def _regular(value: Any) -> Any:
    """Text, bytes, a list of either, or a C-ordered array. None if it is none of those."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    is_listed = isinstance(value, list | tuple)
    if is_listed and value:
        if all(isinstance(item, str) for item in value):
            return list(value)
        if all(_is_bytes(item) for item in value):
            return [bytes(item) for item in value]
    array = _as_array(value)
    if not isinstance(array, np.ndarray):
        return array
    # Of a list with both, NumPy has turned the numbers into text.
    if array.dtype.kind in "US" and array.ndim <= 1 and array.size > 0 and not is_listed:
        return array.tolist()
    if array.dtype.kind not in "biufc":
        is_bfloat16 = array.dtype.name == "bfloat16"
        return (np.asarray(array, order="C").view(np.uint16),) if is_bfloat16 else None
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def field_value(name: str, value: Any) -> Any:
    """Text, bytes, a list of either, or a C-ordered array."""
    regular = _regular(value)
    if regular is None:
        wrong_type(f"field {name!r}", "a number, a rectangular array, text or bytes", value)
    return regular


def _for_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


def json_value(name: str, value: Any) -> _Json:
    """Marks a value of a sample as JSON."""
    try:
        return _Json(json.dumps(value, ensure_ascii=False, allow_nan=False, default=_for_json))
    except (TypeError, ValueError, RecursionError) as error:
        wrong_type(f"field {name!r}", f"an array, text, bytes or JSON ({error})", value)


def json_kept(inputs: Mapping[str, Any], result: Any) -> list[str]:
    """The fields of a function's result that still are the JSON values which it was given."""

    def is_kept(name: str, value: Any) -> bool:
        if name in inputs and (type(value) is type(inputs[name]) or isinstance(value, Mapping)):
            return True
        return isinstance(value, dict | list) and any(value is old for old in inputs.values())

    fields = result.items() if isinstance(result, Mapping) else ()
    return [str(name) for name, value in fields if is_kept(name, value)]


def sample_values(sample: Any, json_fields: Collection[str] = ()) -> dict[str, Any]:
    """A dict within it gives the fields "outer.inner", and so does a tuple that is no array."""
    if not isinstance(sample, Mapping):
        wrong_type("a sample", "a dict of fields", sample)
    values: dict[str, Any] = {}
    for name, value in sample.items():
        _add_field(values, str(name), value, json_fields, 0)
    return values


def _add_field(
    values: dict[str, Any], name: str, value: Any, json_fields: Collection[str], depth: int
) -> None:
    if name in values:
        raise OptionError(f"a sample has two fields named {name!r}")
    if depth >= _DEEPEST:
        raise OptionError(f"field {name!r:.80} is nested more than {_DEEPEST} deep")
    if value is None:
        values[name] = None
    elif isinstance(value, _Json):
        values[name] = {"json": value.text}
    elif name in json_fields:
        values[name] = {"json": json_value(name, value).text}
    elif not isinstance(value, Mapping) and (regular := _regular(value)) is not None:
        values[name] = regular
    elif isinstance(value, Mapping | tuple):
        for key, item in _members(value):
            _add_field(values, f"{name}.{key}", item, json_fields, depth + 1)
    elif isinstance(value, list):
        values[name] = {"json": json_value(name, value).text}
    else:
        wrong_type(f"field {name!r}", "a number, an array, text, bytes, a list or a dict", value)


def _members(value: Mapping[Any, Any] | tuple[Any, ...]) -> Any:
    if isinstance(value, Mapping):
        return value.items()
    return zip(getattr(value, "_fields", range(len(value))), value, strict=True)

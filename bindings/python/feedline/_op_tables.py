"""The native registry's option tables, and how Python's values fit each kind of option."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from feedline import _native
from feedline._arguments import integer, number, text, wrong_type
from feedline._feature import Feature, dtype_name, native_schema
from feedline._fields import field_value, sample_values
from feedline._op import native_ops


def _table(table: Any) -> dict[str, Any]:
    if isinstance(table, Mapping):
        return sample_values({"keys": list(table), "values": np.array(list(table.values()))})
    return sample_values({"values": np.array(table)})


def _branches(name: str, branches: Any) -> list[list[_native.Op]]:
    if not isinstance(branches, list | tuple):
        wrong_type(name, "a list, of which each item is an op or a list of ops", branches)
    return [native_ops(branch) for branch in branches]


# For each kind: its annotation, and a function from an option's name and value to the native form.
_KINDS: dict[str, tuple[str, Callable[[str, Any], Any]]] = {
    "boolean": ("bool", lambda _, value: bool(value)),
    "integer": ("int", integer),
    "number": ("float", number),
    # An enumeration such as torchvision's InterpolationMode counts as its value.
    "text": ("str", lambda name, value: text(name, getattr(value, "value", value))),
    "dtype": ("Any", lambda _, value: dtype_name(value)),
    "device": ("str", lambda _, value: str(value)),
    "shape": ("int | Sequence[int | None]", lambda _, value: list(Feature("any", value).shape)),
    "ops": ("Op | Iterable[Op]", lambda _, value: native_ops(value)),
    "branches": ("Sequence[Op | Iterable[Op]]", _branches),
    "array": ("Any", field_value),
    "table": ("Mapping[Any, Any] | Sequence[Any]", lambda _, value: _table(value)),
    "feature": ("Feature", lambda _, value: native_schema({"array": value})),
}


class Option(NamedTuple):
    """One parameter of an op. The last four fields are those of C++'s `ArgumentType`."""

    name: str
    help: str
    required: bool
    default: Any
    keyword_only: bool
    kind: str
    is_list: bool
    is_optional: bool
    words: list[str]

    @property
    def takes_none(self) -> bool:
        return self.is_optional or (self.default is None and not self.required)

    @property
    def annotation(self) -> str:
        """The type, as source code."""
        quoted = ", ".join(f'"{word}"' for word in self.words)
        words = f"Literal[{quoted}]" if self.words else ""
        item = words if words and self.kind == "text" else _KINDS[self.kind][0]
        forms = [item, f"Sequence[{item}]" if self.is_list else "", words]
        forms.append("None" if self.takes_none and item != "Any" else "")
        return " | ".join(form for form in dict.fromkeys(forms) if form)

    def to_native(self, value: Any) -> Any:
        if (value is None and self.takes_none) or (isinstance(value, str) and value in self.words):
            return value
        convert = _KINDS[self.kind][1]
        if self.is_list and np.ndim(value) > 0:
            return [convert(self.name, item) for item in value]
        return convert(self.name, value)


class Definition(NamedTuple):
    """One kind of op. Its name is Python's without "fl."."""

    name: str
    summary: str
    options: list[Option]


def definition(name: str) -> Definition:
    table = _native.op_table(name)
    for option in table["options"]:
        if isinstance(option["default"], list):
            option["default"] = tuple(option["default"])
    return Definition(name, table["summary"], [Option(**option) for option in table["options"]])


def definitions() -> list[Definition]:
    """Every op, in the reference's order."""
    return [definition(name) for name in _native.op_names()]

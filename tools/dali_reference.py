"""The manual's list of what `feedline.compat.dali` has."""

import inspect
from collections.abc import Iterable

from feedline.compat.dali import math
from feedline.compat.dali._batch_operators import function_node
from feedline.compat.dali._external import TUNING as SOURCE_TUNING
from feedline.compat.dali._external import external_source
from feedline.compat.dali._operators import OLD_NAMES, ORIENTING, reader_operators
from feedline.compat.dali._reader import SHARDING, TUNING
from feedline.compat.dali.data_node import native_operators

_OF_EVERY_OPERATOR = ("device", "name", "seed", "inputs")


def names(listed: Iterable[str], per_sample: Iterable[str] = ()) -> str:
    varying = set(per_sample)
    return ", ".join(f"`{name}`{'†' * (name in varying)}" for name in listed)


def arguments(listed: Iterable[str], per_sample: Iterable[str], tuning: Iterable[str]) -> str:
    hints = list(tuning)
    used = names((own for own in listed if own not in (*hints, *_OF_EVERY_OPERATOR)), per_sample)
    return f"{used} ({names(hints)})".strip() if hints else used


def table(rows: dict[str, tuple[str | None, str]]) -> str:
    lines = [f"| `{name}` | {summary} | {own} |\n" for name, (summary, own) in sorted(rows.items())]
    return f"\n| Operator | What it does | Arguments |\n|---|---|---|\n{''.join(lines)}"


def operator_table() -> str:
    rows = {}
    for name, operator in native_operators().items():
        own = operator["parameters"]
        varying = [key for key in own if own[key]["per_sample"]]
        tuning = [key for key in own if not own[key]["has_effect"]]
        if not name.startswith("_"):
            rows[name] = operator["summary"], arguments(own, varying, tuning)
    source = inspect.signature(external_source).parameters
    rows["external_source"] = external_source.__doc__, arguments(source, (), SOURCE_TUNING)
    function = inspect.signature(function_node).parameters
    rows["python_function"] = function_node.__doc__, arguments(function, (), ())
    return table(rows)


def reader_table() -> str:
    return table(
        {
            name: (reader.describe.__doc__, arguments(reader.own, reader.per_sample, reader.tuning))
            for name, reader in reader_operators().items()
        }
    )


def text() -> str:
    common = arguments([*SHARDING, "lazy_init"], (), TUNING)
    functions = [
        name
        for name, own in vars(math).items()
        if getattr(own, "__module__", "") == math.__name__ and not name.startswith("_")
    ]
    aliases = [*OLD_NAMES, *(f"experimental.{name}" for name in ORIENTING)]
    return (
        f"{operator_table()}\nEvery reader takes {common}.\n{reader_table()}"
        f"\n`math` has {names(functions)}.\n"
        f"\nThese older and experimental names work too: {names(sorted(aliases))}.\n"
    )

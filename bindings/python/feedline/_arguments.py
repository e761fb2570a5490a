"""Checks of arguments, with errors that say what was meant."""

import functools
import inspect
import operator
import textwrap
from collections.abc import Callable, Collection, Iterable
from typing import Any, NoReturn, ParamSpec, TypeVar

from feedline import _native
from feedline._errors import ArgumentError, OptionError

P = ParamSpec("P")
R = TypeVar("R")


def unknown(kind: str, name: object, known: Collection[str]) -> str:
    """The message for a wrong name, in the native code's words."""
    try:
        _native.raise_unknown_name(kind, str(name), list(known))
    except OptionError as error:
        return str(error)


def check_choice(kind: str, name: object, known: Collection[str]) -> None:
    if not isinstance(name, str) or name not in known:
        raise OptionError(unknown(kind, name, known))


def wrong_type(name: str, wanted: str, value: object) -> NoReturn:
    raise ArgumentError(f"{name} must be {wanted}, not {value!r:.80}") from None


def integer(name: str, value: Any, bits: int = 64) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        wrong_type(name, "an integer", value)
    if abs(number) >= 2 ** (bits - 1):
        raise OptionError(f"{name} is out of range: {number}")
    return number


def optional_integer(name: str, value: Any, bits: int = 64) -> int | None:
    return None if value is None else integer(name, value, bits)


def number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        wrong_type(name, "a number", value)


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        wrong_type(name, "a string", value)
    return value


def seed_bits(seed: Any) -> int:
    try:
        return operator.index(seed) % 2**64
    except TypeError:
        wrong_type("seed", "an integer", seed)


def checked_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Makes an unknown keyword an error that says what to write instead."""

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        if kwargs:
            parameters = inspect.signature(function).parameters.values()
            known = [p.name for p in parameters if p.kind != p.VAR_POSITIONAL and p.name != "self"]
            for name in kwargs:
                if name not in known:
                    raise ArgumentError(unknown("option", name, known))
        return function(*args, **kwargs)

    return checked


def describe_options(table: Iterable[tuple[str, str, object, str]]) -> str:
    """The part of a docstring that lists a native option table."""
    lines = []
    for name, kind, default, help_text in table:
        line = f"{name} ({kind}): {help_text}"
        if default is not None:
            line += f" Default: {default!r}."
        lines += textwrap.wrap(line, 96, initial_indent=" " * 8, subsequent_indent=" " * 12)
    return "\n    Options:\n" + "\n".join(lines)


def height_and_width(name: str, value: Any) -> tuple[int, int]:
    sides = [integer(name, side) for side in (value if isinstance(value, Iterable) else [value])]
    if len(sides) not in (1, 2) or not all(0 < side < 2**31 for side in sides):
        raise OptionError(f"{name} must be one positive side, or (height, width), got {value}")
    return sides[0], sides[-1]

"""Pickling. An object is stored as the public call that made it, which every release knows."""

import operator
from typing import Any, Generic, Self, TypeVar

from feedline._errors import Error

VERSION = 1

Native = TypeVar("Native")


class Recipe:
    """A call of `feedline.<name>`. It also keeps alive the functions that native code refers to."""

    def __init__(self, name: str, /, *args: Any, **kwargs: Any) -> None:
        self.name = name
        self.args = args
        self.kwargs = kwargs


class MadeFromRecipe(Generic[Native]):
    """An immutable wrapper of a native object."""

    def __init__(self, native: Native, recipe: Recipe) -> None:
        self._native = native
        self._recipe = recipe

    def __reduce__(self) -> tuple[Any, ...]:
        return rebuild, (VERSION, self._recipe.name, self._recipe.args, self._recipe.kwargs)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def rebuild(version: int, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Stored pickles name this function, so it must stay where it is."""
    import feedline

    if version > VERSION:
        raise Error(f"the pickle has version {version}, from a later release of Feedline")
    return operator.attrgetter(name)(feedline)(*args, **kwargs)

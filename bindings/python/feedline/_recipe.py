"""Pickling. An object is stored as the public call that made it, which every release knows."""

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from feedline._errors import DataError, Error

if TYPE_CHECKING:
    from feedline._functions import Function

VERSION = 2

Native = TypeVar("Native")


class Recipe:
    """A call of `feedline.<name>` with all its arguments, so that no new default changes it.

    It unpickles as the call's result. It also keeps alive the functions that native code refers to.
    """

    # The users' code that this step calls, and what else native code asks for it.
    functions: Sequence["Function"] = ()
    callee: object = None

    def __init__(self, name: str, /, *args: Any, **kwargs: Any) -> None:
        self.name = name
        self.args = args
        self.kwargs = kwargs

    def __reduce__(self) -> tuple[Any, ...]:
        return rebuild, (VERSION, self.name, _as_recipes(self.args), self.kwargs)

    def steps(self) -> list["Recipe"]:
        """Those that it rests on and then itself, each after its own inputs."""
        ordered: dict[int, Recipe] = {}
        pending = [self]
        while pending:
            missing = [step for step in pending[-1]._inputs() if id(step) not in ordered]
            if missing:
                pending += missing
            else:
                step = pending.pop()
                ordered[id(step)] = step
        return list(ordered.values())

    def _inputs(self) -> list["Recipe"]:
        groups = (arg if type(arg) is list else [arg] for arg in self.args)
        return [
            item._recipe for group in groups for item in group if isinstance(item, MadeFromRecipe)
        ]


class MadeFromRecipe(Generic[Native]):
    """An immutable wrapper of a native object."""

    def __init__(self, native: Native, recipe: Recipe) -> None:
        self._native = native
        self._recipe = recipe

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe.__reduce__()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _as_recipes(args: tuple[Any, ...]) -> tuple[Any, ...]:
    def recipe(item: Any) -> Any:
        return item._recipe if isinstance(item, MadeFromRecipe) else item

    return tuple(list(map(recipe, arg)) if type(arg) is list else recipe(arg) for arg in args)


def rebuild(version: int, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Stored pickles name this function, so it must stay where it is."""
    import feedline

    if version > VERSION:
        raise Error(f"the pickle has version {version}, from a later release of Feedline")
    if version == 1:
        from feedline._migration import from_version_1

        args, kwargs = from_version_1(name, args, kwargs)
    return operator.attrgetter(name)(feedline)(*args, **kwargs)


def checked_dataset(
    steps: list[Any], size: int, fingerprint: int, of_sources: str | None = None
) -> Any:
    """The last of `steps`, which are listed so that unpickling need not recurse.

    Stored pickles name this function too.
    """
    dataset = steps[-1]
    is_same = (len(dataset), dataset._native.fingerprint()) == (size, fingerprint)
    if not is_same or (of_sources and of_sources != dataset._source_fingerprint()):
        raise DataError(
            f"the pickled dataset had other samples ({size:,}, and now {len(dataset):,}): files "
            "were added, removed or renamed since. Put them back, or open and split it anew"
        )
    return dataset

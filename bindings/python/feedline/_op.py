"""Ops: descriptions of what to do with a field."""

from collections.abc import Callable, Iterable

from feedline import _native
from feedline._arguments import wrong_type
from feedline._errors import OptionError
from feedline._recipe import MadeFromRecipe, Recipe


class Op(MadeFromRecipe[_native.Op]):
    """One step of `Dataset.map`, as the functions of `fl.image` make them."""

    def __repr__(self) -> str:
        return self._native.describe()


class FieldsOp(MadeFromRecipe[Callable[[_native.Dataset, str], _native.Dataset]]):
    """A step of `Dataset.map` that replaces its field by several, so it is the last."""

    def __init__(
        self, apply: Callable[[_native.Dataset, str], _native.Dataset], name: str, recipe: Recipe
    ) -> None:
        super().__init__(apply, recipe)
        self._name = name

    def __repr__(self) -> str:
        return self._name


def flatten(ops: Iterable[Op | Iterable[Op]]) -> list[Op]:
    """Lists of ops count as their items."""
    flat: list[Op] = []
    for item in ops:
        if isinstance(item, list | tuple):
            flat += flatten(item)
        elif isinstance(item, Op):
            flat.append(item)
        elif isinstance(item, FieldsOp):
            raise OptionError(f"{item} makes several fields: give it last to map, without to=")
        else:
            wrong_type("an op", "like fl.image.decode(); a function goes straight to map", item)
    return flat


def native_ops(ops: Op | Iterable[Op]) -> list[_native.Op]:
    return [op._native for op in flatten([ops])]

"""Ops: descriptions of what to do with a field."""

import copy
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import ParamSpec

from feedline import _native
from feedline._arguments import checked_keywords, number, wrong_type
from feedline._recipe import MadeFromRecipe, Recipe

P = ParamSpec("P")


class Op(MadeFromRecipe[_native.Op]):
    """One step of `Dataset.map`, as the functions of `fl.image` make them."""

    def __repr__(self) -> str:
        return self._native.describe()


def op(make: Callable[P, _native.Op]) -> Callable[P, Op]:
    """Turns a function that makes a native op into a public one."""
    namespace = make.__module__.removeprefix("feedline.")
    name = make.__name__ if namespace.startswith("_") else f"{namespace}.{make.__name__}"

    signature = inspect.signature(make)

    @checked_keywords
    @functools.wraps(make)
    def public(*args: P.args, **kwargs: P.kwargs) -> Op:
        native = make(*args, **kwargs)
        resolved = signature.bind(*args, **kwargs)
        resolved.apply_defaults()
        return Op(native, Recipe(name, **copy.deepcopy(resolved.arguments)))

    public.__annotations__ = {**make.__annotations__, "return": Op}
    return public


def flatten(ops: Iterable[Op | Iterable[Op]]) -> list[Op]:
    """Lists of ops count as their items."""
    flat: list[Op] = []
    for item in ops:
        if isinstance(item, list | tuple):
            flat += flatten(item)
        elif isinstance(item, Op):
            flat.append(item)
        else:
            wrong_type("an op", "like fl.image.decode(); a function goes to map(function)", item)
    return flat


@op
def random_apply(ops: Op | Iterable[Op], p: float = 0.5) -> _native.Op:
    """Applies all of `ops` with probability `p`, and otherwise none of them."""
    return _native.random_apply([item._native for item in flatten([ops])], number("p", p))

"""Makes the public function of each op from its option table."""

import copy
import functools
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any, Literal

from feedline import _native
from feedline._arguments import checked_keywords
from feedline._feature import Feature
from feedline._op import Op
from feedline._op_tables import Definition, Option, definition
from feedline._recipe import Recipe

_DOCSTRING_WIDTH = 96


def _docstring(op: Definition) -> str:
    paragraphs = [textwrap.fill(part, _DOCSTRING_WIDTH - 3) for part in op.summary.split("\n\n")]
    wrapper = textwrap.TextWrapper(_DOCSTRING_WIDTH, " " * 4, " " * 8)
    if op.options:
        lines = [wrapper.fill(f"{option.name}: {option.help}") for option in op.options]
        paragraphs.append("\n".join(["Args:", *lines]))
    return "\n\n".join(paragraphs)


@functools.cache
def _type(annotation: str) -> Any:
    """Evaluated as in the stubs, for libraries that build configurations from signatures."""
    known: list[Any] = [Any, Feature, Iterable, Literal, Mapping, Op, Sequence]
    return eval(annotation, {item.__name__: item for item in known})


def _parameter(option: Option) -> Parameter:
    kind = Parameter.KEYWORD_ONLY if option.keyword_only else Parameter.POSITIONAL_OR_KEYWORD
    default = Parameter.empty if option.required else option.default
    return Parameter(option.name, kind, default=default, annotation=_type(option.annotation))


def _function(op: Definition) -> Callable[..., Op]:
    module, _, name = f"feedline.{op.name}".rpartition(".")
    signature = Signature([_parameter(option) for option in op.options], return_annotation=Op)

    def make(*args: Any, **kwargs: Any) -> Op:
        try:
            call = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{name}(): {error}") from None
        call.apply_defaults()
        given = call.arguments
        native = {option.name: option.to_native(given[option.name]) for option in op.options}
        return Op(_native.make_op(op.name, native), Recipe(op.name, **copy.deepcopy(given)))

    make.__module__ = module
    make.__name__ = make.__qualname__ = name
    make.__doc__ = _docstring(op)
    make.__annotations__ = {o.name: _type(o.annotation) for o in op.options} | {"return": Op}
    make.__signature__ = signature  # type: ignore[attr-defined]
    return checked_keywords(make)


def add_ops(namespace: dict[str, Any], group: str) -> None:
    """Gives a module, by its `globals()`, a function for each op named "`group`.NAME".

    Type checkers read the module's stub instead, which tools/op_stubs.py writes.
    """

    def add_new() -> None:
        for full_name in _native.op_names():
            prefix, _, name = full_name.rpartition(".")
            if prefix == group and name not in namespace["__all__"]:
                namespace[name] = _function(definition(full_name))
                namespace["__all__"] = sorted([*namespace["__all__"], name])

    def find_late(name: str) -> Any:
        """A library that was loaded since may have called `register_op`."""
        add_new()
        if name not in namespace:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        return namespace[name]

    namespace.update(__all__=[], __getattr__=find_late)
    add_new()

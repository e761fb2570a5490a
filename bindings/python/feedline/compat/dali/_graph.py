"""What a pipeline's definition leaves behind: nodes, each of which knows those that it reads."""

from __future__ import annotations

import contextlib
import contextvars
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from feedline._errors import OptionError


class Value(NamedTuple):
    """One output of a node."""

    node: Node
    position: int


class Guard(NamedTuple):
    """A branch, which a sample takes if the value `choice` is `case`."""

    choice: Value
    case: int


_branches: contextvars.ContextVar[tuple[Guard, ...]] = contextvars.ContextVar("", default=())
_numbers = itertools.count()


@contextlib.contextmanager
def inside(guard: Guard) -> Iterator[None]:
    """The operators that are called meanwhile run only for the samples that take the branch."""
    token = _branches.set((*_branches.get(), guard))
    try:
        yield
    finally:
        _branches.reset(token)


def current_branches() -> tuple[Guard, ...]:
    return _branches.get()


@dataclasses.dataclass(eq=False)
class Node:
    """One use of an operator. Subclasses are for those that are no native step."""

    op: str
    inputs: list[Value] = dataclasses.field(default_factory=list)
    arguments: dict[str, Any] = dataclasses.field(default_factory=dict)
    argument_inputs: dict[str, Value] = dataclasses.field(default_factory=dict)
    _: dataclasses.KW_ONLY
    outputs: int = 1
    # Outermost first.
    branches: tuple[Guard, ...] = ()
    is_random: bool = False
    seed: int | None = None
    name: str | None = None
    constant: NDArray[Any] | None = None
    needs_gpu: bool = False
    # A node is made after those that it reads, so this sorts them.
    number: int = dataclasses.field(default_factory=_numbers.__next__)

    def reads(self) -> list[Value]:
        guards = [guard.choice for guard in self.branches[-1:]]
        return [*self.inputs, *self.argument_inputs.values(), *guards]

    def values(self) -> list[Value]:
        return [Value(self, position) for position in range(self.outputs)]

    def as_native(self, name_of: Callable[[Value], str], seed: int = 0) -> dict[str, Any]:
        guard = self.branches[-1] if self.branches else None
        return {
            "op": self.op,
            "inputs": list(map(name_of, self.inputs)),
            "outputs": list(map(name_of, self.values())),
            "arguments": self.arguments,
            "argument_inputs": {key: name_of(value) for key, value in self.argument_inputs.items()},
            "guard": name_of(guard.choice) if guard else "",
            "guard_case": guard.case if guard else 0,
            "seed": seed,
            "constant": self.constant,
        }


def require_visible(values: Iterable[Value], branches: tuple[Guard, ...]) -> None:
    """A value from inside a branch exists only for the samples that took it."""
    for node, _ in values:
        if node.branches != branches[: len(node.branches)]:
            raise OptionError(
                f"the result of {node.op} is used outside the branch that made it: "
                "assign it to one variable in both branches"
            )


def require_no_branch(op: str) -> None:
    if current_branches():
        raise OptionError(f"{op} works on a whole batch, and cannot be inside a condition")


def reachable(
    values: Iterable[Value], stops_at: Callable[[Value], bool] = lambda _: False
) -> tuple[list[Node], list[Value]]:
    """The nodes that `values` need, in order, and the values at which the search stopped."""
    nodes: set[Node] = set()
    stops: dict[Value, None] = {}
    pending = list(values)
    while pending:
        value = pending.pop()
        if stops_at(value):
            stops[value] = None
        elif value.node not in nodes:
            nodes.add(value.node)
            pending += value.node.reads()
    return sorted(nodes, key=lambda node: node.number), list(stops)

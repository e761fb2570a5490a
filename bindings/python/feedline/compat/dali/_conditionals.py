"""Conditions that differ between samples.

Every branch is traced once. Its nodes run only for the samples that take it, and each value that
the branches disagree on is merged.
"""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from feedline._errors import OptionError
from feedline.compat.dali._graph import Guard, current_branches, inside, require_visible
from feedline.compat.dali.data_node import DataNode, ScalarConstant, apply, as_node


class Undefined(DataNode):
    """What a variable holds if the branches could not be merged. Only its use is an error."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def fail(self) -> NoReturn:
        raise OptionError(f"after a condition on a node, {self._reason}")

    def __getattr__(self, name: str) -> NoReturn:
        self.fail()

    def __bool__(self) -> bool:
        self.fail()

    def __repr__(self) -> str:
        return f"<undefined: {self._reason}>"


def _varies(condition: Any) -> bool:
    return isinstance(condition, DataNode) and not isinstance(condition, ScalarConstant)


def _merged(choice: DataNode, values: Sequence[Any], name: str) -> Any:
    """`values` has an item for each case of `choice`."""
    first = values[0]
    if all(value is first for value in values):
        return first
    for value in values:
        if isinstance(value, Undefined):
            return value

    is_alike = all(type(value) is type(first) for value in values)
    if is_alike and isinstance(first, list | tuple) and len(set(map(len, values))) == 1:
        items = [_merged(choice, own, name) for own in zip(*values, strict=True)]
        return getattr(first, "_make", type(first))(items)
    if is_alike and isinstance(first, dict) and all(own.keys() == first.keys() for own in values):
        return {key: _merged(choice, [own[key] for own in values], name) for key in first}
    if is_alike and isinstance(first, int | float | str) and len(set(values)) == 1:
        return first
    if not all(
        isinstance(value, DataNode | int | float | np.ndarray | np.generic) for value in values
    ):
        return Undefined(f"the branches give {name} values that cannot be merged")

    nodes = list(map(as_node, values))
    for case, node in enumerate(nodes):
        require_visible([node._value], (*current_branches(), Guard(choice._value, case)))
    return apply("_merge", choice, *nodes)


def _traced(choice: DataNode, branches: Sequence[Callable[[], Any]]) -> Any:
    results = []
    for case, branch in enumerate(branches):
        with inside(Guard(choice._value, case)):
            results.append(branch())
    return _merged(choice, results, "the result")


def choose(index: DataNode, branches: Sequence[Callable[[], Any]]) -> Any:
    """For each sample, the result of the branch that `index` numbers."""
    return _traced(apply("_case", index.cpu(), count=len(branches)), branches)


def either(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    if not _varies(condition):
        return if_true() if condition else if_false()
    return _traced(apply("_truth", condition.cpu()), [if_false, if_true])


def logical_and(left: Any, right: Callable[[], Any]) -> Any:
    if not _varies(left):
        return left and right()
    return either(left, lambda: as_node(right()) != 0, lambda: False)


def logical_or(left: Any, right: Callable[[], Any]) -> Any:
    if not _varies(left):
        return left or right()
    return either(left, lambda: True, lambda: as_node(right()) != 0)


def logical_not(value: Any) -> Any:
    return value == 0 if _varies(value) else not value


class Variable(NamedTuple):
    """Something that an `if` statement assigns to."""

    name: str
    get: Callable[[], Any]
    set: Callable[[Any], None]

    def read(self) -> Any:
        try:
            return self.get()
        except (NameError, AttributeError, LookupError):
            return Undefined(f"{self.name} has a value in only one branch")


class IfStatement:
    """What an `if` is rewritten to. On anything but a node, it runs one branch as Python would.

    with IfStatement(condition, variables) as statement:
        if statement.enters_body(): ...
        if statement.enters_else(): ...
        statement.finish()
    """

    def __init__(self, condition: Any, variables: Sequence[tuple[Any, ...]]) -> None:
        self._choice = apply("_truth", condition.cpu()) if _varies(condition) else None
        self._is_true = self._choice is None and bool(condition)
        self._variables = [] if self._choice is None else [Variable(*own) for own in variables]
        self._before = [variable.read() for variable in self._variables]
        self._after_body: list[Any] = []
        self._branch = contextlib.ExitStack()
        self._is_finished = self._choice is None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, *exception: object) -> None:
        self._branch.close()
        if kind is None and not self._is_finished:
            raise OptionError(
                "under a condition on a node, there can be no break or continue, and a return "
                "must end one whole branch"
            )

    def enters_body(self) -> bool:
        return self._is_true if self._choice is None else self._enter(self._choice, 1)

    def enters_else(self) -> bool:
        if self._choice is None:
            return not self._is_true
        self._after_body = [variable.read() for variable in self._variables]
        for variable, value in zip(self._variables, self._before, strict=True):
            _assign(variable, value)
        return self._enter(self._choice, 0)

    def finish(self) -> None:
        self._branch.close()
        self._is_finished = True
        if self._choice is not None:
            after_else = [variable.read() for variable in self._variables]
            for variable, *values in zip(
                self._variables, after_else, self._after_body, strict=True
            ):
                _assign(variable, _merged(self._choice, values, variable.name))

    def _enter(self, choice: DataNode, case: int) -> bool:
        self._branch.close()
        self._branch.enter_context(inside(Guard(choice._value, case)))
        return True


def _assign(variable: Variable, value: Any) -> None:
    # What holds an attribute or an item may itself exist in only one branch.
    with contextlib.suppress(NameError, AttributeError, LookupError, OptionError, TypeError):
        variable.set(value)

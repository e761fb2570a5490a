"""The values of a pipeline under definition, and the native operators that make them."""

from __future__ import annotations

import builtins
import dataclasses
import functools
import os
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from feedline import _native
from feedline._arguments import wrong_type
from feedline._errors import ArgumentError
from feedline._values import plain
from feedline.compat.dali._enums import name_of, numpy_name
from feedline.compat.dali._graph import Node, Value, current_branches, require_visible

__all__ = ["DataNode", "newaxis"]

native_operators = functools.cache(_native.dali_operators)


@dataclasses.dataclass(frozen=True)
class _NewAxis:
    """In a subscript, adds an axis. `newaxis("C")` also names it."""

    name: str = ""

    def __call__(self, name: str) -> _NewAxis:
        return _NewAxis(name)


newaxis = _NewAxis()


def _binary(op: str, is_reflected: bool = False) -> Callable[[DataNode, Any], DataNode]:
    def method(self: DataNode, other: Any) -> DataNode:
        return apply(op, other, self) if is_reflected else apply(op, self, other)

    return method


class DataNode:
    """Stands for a value of each sample. Arithmetic and subscripts on it make further nodes.

    Attributes:
        device: "cpu" or "gpu": where it lies if it is an output of the pipeline.
    """

    # NumPy then leaves `array * node` to the node.
    __array_ufunc__ = None

    def __init__(self, value: Value, device: str = "cpu") -> None:
        self._value = value
        self.device = device

    def gpu(self) -> DataNode:
        return DataNode(self._value, "gpu")

    def cpu(self) -> DataNode:
        return DataNode(self._value, "cpu")

    def shape(self, *, dtype: Any = None, device: str = "cpu") -> DataNode:
        return DataNode(apply("shapes", self, dtype=dtype)._value, device)

    __add__, __radd__ = _binary("_add"), _binary("_add", True)
    __sub__, __rsub__ = _binary("_sub"), _binary("_sub", True)
    __mul__, __rmul__ = _binary("_mul"), _binary("_mul", True)
    __truediv__, __rtruediv__ = _binary("_fdiv"), _binary("_fdiv", True)
    __floordiv__, __rfloordiv__ = _binary("_div"), _binary("_div", True)
    __mod__, __rmod__ = _binary("_mod"), _binary("_mod", True)
    __pow__, __rpow__ = _binary("_pow"), _binary("_pow", True)
    __and__ = __rand__ = _binary("_and")
    __or__ = __ror__ = _binary("_or")
    __xor__ = __rxor__ = _binary("_xor")
    __lt__, __gt__ = _binary("_lt"), _binary("_lt", True)
    __le__, __ge__ = _binary("_le"), _binary("_le", True)
    __eq__ = _binary("_eq")  # type: ignore[assignment]
    __ne__ = _binary("_ne")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __pos__(self) -> DataNode:
        return self

    def __neg__(self) -> DataNode:
        return apply("_neg", self)

    def __abs__(self) -> DataNode:
        return apply("_abs", self)

    def __getitem__(self, key: Any) -> DataNode:
        bounds: dict[str, Any] = {}
        added: dict[int, str] = {}
        axis = kept = 0
        for part in key if isinstance(key, tuple) else (key,):
            if part is None or isinstance(part, _NewAxis):
                added[kept + len(added)] = part.name if part else ""
                continue
            if isinstance(part, slice):
                bounds |= {
                    f"{name}_{axis}": getattr(part, name) for name in ("start", "stop", "step")
                }
                kept += 1
            elif isinstance(part, DataNode | int | np.integer):
                bounds[f"at_{axis}"] = part
            else:
                wrong_type("a subscript", "an integer, a slice, a node or newaxis", part)
            axis += 1
        taken = apply("_subscript", self, count=axis, **bounds)
        if not added:
            return taken
        return apply("expand_dims", taken, axes=list(added), new_axis_names="".join(added.values()))

    def __iter__(self) -> NoReturn:
        raise ArgumentError("a node cannot be unpacked: this operator has just one output")

    def __bool__(self) -> bool:
        raise ArgumentError(
            "a node differs between samples, so it is neither true nor false: "
            "give pipeline_def enable_conditionals=True"
        )

    def __repr__(self) -> str:
        return f"<DataNode from {self._value.node.op}, on the {self.device}>"


def _as_type(dtype: str) -> Callable[[ScalarConstant], ScalarConstant]:
    return lambda self: ScalarConstant(self.value, dtype)


class ScalarConstant(DataNode):
    """A number with a type. As a keyword, it is just that number."""

    def __init__(self, value: float, dtype: Any = None) -> None:
        if dtype is not None and "int" in numpy_name(dtype):
            value = int(value)
        super().__init__(constant(value, dtype)._value)
        self.value = value

    def __bool__(self) -> builtins.bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __float__(self) -> float:
        return float(self.value)

    int8, int16, int32, int64 = map(_as_type, ["int8", "int16", "int32", "int64"])
    uint8, uint16, uint32, uint64 = map(_as_type, ["uint8", "uint16", "uint32", "uint64"])
    bool, float16, float32, float64 = map(_as_type, ["bool", "float16", "float32", "float64"])


def constant(value: Any, dtype: Any = None, layout: str | None = None) -> DataNode:
    """As in DALI, 64-bit numbers become 32-bit ones unless `dtype` says otherwise."""
    if isinstance(value, str):
        value = np.frombuffer(os.fsencode(value), np.uint8)
    array = np.array(value, order="C")
    if array.dtype.kind not in "biuf":
        wrong_type("an input", "a node, a number or an array", value)
    array = array.astype(array.dtype.newbyteorder("="))
    if dtype is None and array.dtype.itemsize == 8:
        narrow = array.astype(f"{array.dtype.kind}4")
        array = narrow if array.dtype.kind == "f" or np.array_equal(narrow, array) else array
    arguments = {"layout": layout or ""} | ({} if dtype is None else {"dtype": numpy_name(dtype)})
    return DataNode(Value(Node("_constant", [], arguments, constant=array), 0))


def as_node(value: Any) -> DataNode:
    return value if isinstance(value, DataNode) else constant(value)


def _argument(name: str, value: Any, kind: str | None) -> Any:
    """A constant in the native code's terms, a node, or None if it counts as not given."""
    if isinstance(value, ScalarConstant):
        return value.value
    if value is None or isinstance(value, DataNode):
        return value
    if kind == "dtype":
        return None if name_of(value) == "NO_TYPE" else numpy_name(value)
    if kind == "word" and hasattr(value, "name"):
        return name_of(value)
    if kind == "number" and isinstance(value, np.ndarray) and value.size > 1:
        return constant(value)
    if isinstance(value, list | tuple) and any(isinstance(item, DataNode) for item in value):
        wrong_type(name, "numbers or one node (fn.stack makes one of several)", value)
    return plain(name, value) if kind else str(value)


def native_node(
    op: str, inputs: list[DataNode], keywords: dict[str, Any], kind: type[Node] = Node
) -> Node:
    """Raises an error if the operator cannot take these keywords, or so many inputs."""
    description = native_operators()[op]
    parameters = description["parameters"]
    constants, nodes = {}, {}
    for name, given in keywords.items():
        value = _argument(name, given, parameters.get(name, {}).get("kind"))
        if isinstance(value, DataNode):
            nodes[name] = value._value
        elif value is not None or name not in parameters:
            constants[name] = value
    node = kind(
        op,
        [own._value for own in inputs],
        constants,
        nodes,
        branches=current_branches(),
        is_random=description["is_random"],
        needs_gpu=any(own.device == "gpu" for own in inputs),
    )
    # A merge reads a value from each branch.
    require_visible(node.inputs[: 1 if op == "_merge" else None], node.branches)
    require_visible(node.argument_inputs.values(), node.branches)
    node.outputs = _native.dali_count_outputs(node.as_native(lambda _: "value"))
    return node


def apply(op: str, /, *inputs: Any, **keywords: Any) -> DataNode:
    """For an operator with one output, which lies on the GPU if an input does."""
    node = native_node(op, list(map(as_node, inputs)), keywords)
    return DataNode(Value(node, 0), "gpu" if node.needs_gpu else "cpu")

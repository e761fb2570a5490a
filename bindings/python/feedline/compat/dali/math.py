"""The functions of `nvidia.dali.math`. Each works on every element of nodes or constants."""

from collections.abc import Callable
from typing import Any

from feedline.compat.dali import data_node as _nodes


def _unary(name: str) -> Callable[[Any], _nodes.DataNode]:
    return lambda input: _nodes.apply(f"_{name}", input)


def _binary(name: str) -> Callable[[Any, Any], _nodes.DataNode]:
    return lambda left, right: _nodes.apply(f"_{name}", left, right)


sqrt = _unary("sqrt")
rsqrt = _unary("rsqrt")
cbrt = _unary("cbrt")
exp = _unary("exp")
log = _unary("log")
log2 = _unary("log2")
log10 = _unary("log10")
abs = _unary("abs")
fabs = _unary("fabs")
floor = _unary("floor")
ceil = _unary("ceil")
sin = _unary("sin")
cos = _unary("cos")
tan = _unary("tan")
asin = _unary("asin")
acos = _unary("acos")
atan = _unary("atan")
sinh = _unary("sinh")
cosh = _unary("cosh")
tanh = _unary("tanh")
asinh = _unary("asinh")
acosh = _unary("acosh")
atanh = _unary("atanh")
atan2 = _binary("atan2")
pow = _binary("pow")
fpow = _binary("fpow")
min = _binary("min")
max = _binary("max")


def clamp(value: Any, lo: Any, hi: Any) -> _nodes.DataNode:
    return min(max(value, lo), hi)

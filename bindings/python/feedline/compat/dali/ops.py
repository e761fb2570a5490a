"""`nvidia.dali.ops`: the operators as classes. `Resize(size=8)(x)` is `fn.resize(x, size=8)`."""

import sys as _sys
import typing as _typing

from feedline.compat.dali import _operators

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...


_SPELLINGS = {
    "bbox": "BBox",
    "coco": "COCO",
    "mfcc": "MFCC",
    "mxnet": "MXNet",
    "rms": "RMS",
    "roi": "ROI",
    "tfrecord": "TFRecord",
}


def _class_name(name: str) -> str:
    return "".join(_SPELLINGS.get(word, word.capitalize()) for word in name.split("_"))


class _Operator:
    """Keywords may be given here or in the call. Each call makes a new node."""

    _function: _operators.Operator

    def __init__(
        self, *arguments: _typing.Any, device: str = "cpu", **keywords: _typing.Any
    ) -> None:
        self.device = device
        self._arguments = arguments
        self._keywords = keywords

    def __call__(self, *inputs: _typing.Any, **keywords: _typing.Any) -> _typing.Any:
        given = self._keywords | {"device": self.device} | keywords
        return self._function(*self._arguments, *inputs, **given)


def _make_class(name: str, function: _operators.Operator) -> type:
    members = {"_function": staticmethod(function), "__doc__": function.__doc__}
    return type(name, (_Operator,), members)


_operators.publish(_sys.modules[__name__], _class_name, _make_class)

"""The operators as functions, as in `nvidia.dali.fn`."""

import sys as _sys
import typing as _typing

from feedline.compat.dali import _operators

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...


_operators.publish(_sys.modules[__name__], str, lambda _, operator: operator)

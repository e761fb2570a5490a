"""What functions returned while a schema was inferred, so that later maps need not run them again.

Only inference is answered from here. A real read always calls the function, since the object
behind it may have been changed after it was wrapped.
"""

from __future__ import annotations

import contextlib
import contextvars
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from feedline import _native

if TYPE_CHECKING:
    from feedline._workers import Workers

_BUDGET_BYTES = 256 << 20
_ENTRY_BYTES = 4096

_Name = tuple[int, int]

# During inference: the worker process of each function that has needed one.
_workers: contextvars.ContextVar[dict[Hashable, Workers] | None] = contextvars.ContextVar(
    "workers", default=None
)
inference_workers = _workers.get


@contextlib.contextmanager
def inferring() -> Iterator[None]:
    """Marks this thread's reads as those of inference."""
    started: dict[Hashable, Workers] = {}
    token = _workers.set(started)
    try:
        yield
    finally:
        _workers.reset(token)
        for workers in started.values():
            workers.close()


class _Store:
    """Samples with the keys of their draws, by a function's serial number and the index."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._entries: OrderedDict[_Name, tuple[int, _native.Sample]] = OrderedDict()
        self._bytes = 0

    def get(self, name: _Name) -> tuple[int, _native.Sample] | None:
        return self._entries.get(name)

    def add(self, name: _Name, key: int, sample: _native.Sample) -> None:
        if name in self._entries:
            return
        self._entries[name] = key, sample
        self._bytes += sample.bytes() + _ENTRY_BYTES
        # Another thread may change it meanwhile.
        with contextlib.suppress(KeyError, RuntimeError, StopIteration):
            while self._bytes > _BUDGET_BYTES:
                # A function keeps its first samples, since the next map starts with those.
                is_own = next(iter(self._entries))[0] == name[0]
                _, (_, dropped) = self._entries.popitem(last=is_own)
                self._bytes -= dropped.bytes() + _ENTRY_BYTES


probed = _Store()

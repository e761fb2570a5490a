"""Calls of users' Python code from a pipeline's threads."""

import contextlib
import functools
import os
import threading
import types
import weakref
from collections.abc import Callable
from typing import Any, Literal

from feedline import _native
from feedline._arguments import check_choice
from feedline._values import sample_values

Parallel = Literal["threads"] | None


class _Lock:
    """It holds its object, whose id therefore stays its own."""

    def __init__(self, owner: object) -> None:
        self.owner = owner
        self.lock = threading.RLock()


# Not a WeakValueDictionary, whose callback is Python code and can swallow a Ctrl-C.
_locks: dict[int, weakref.ref[_Lock]] = {}
_registering = _Lock(None)


def _unlock_all() -> None:
    """The threads that held them do not exist in a forked child."""
    for entry in filter(None, [_registering, *(found() for found in list(_locks.values()))]):
        entry.lock = threading.RLock()


os.register_at_fork(after_in_child=_unlock_all)


def _lock_of(code: Any) -> _Lock:
    """Each look-up of a method makes a new object, so the lock goes with what it belongs to."""
    while isinstance(code, functools.partial):
        code = code.func
    owner = code.__self__ if isinstance(code, types.MethodType) else code
    with _registering.lock:
        known = _locks.get(id(owner))
        if entry := known and known():
            return entry
        entry = _Lock(owner)
        _locks[id(owner)] = weakref.ref(entry, functools.partial(_locks.pop, id(owner)))
        return entry


def sample_maker(
    make: Callable[..., Any], code: Any, parallel: Parallel
) -> Callable[..., _native.Sample]:
    """`make`, which calls the user's `code`, for native threads to call."""
    if parallel is not None:
        check_choice("parallel", parallel, ["threads"])
    entry = None if parallel else _lock_of(code)

    def call(*args: Any) -> _native.Sample:
        # The copy is made under the lock, since the code may reuse its buffers.
        with entry.lock if entry else contextlib.nullcontext():
            return _native.Sample(sample_values(make(*args)))

    return call

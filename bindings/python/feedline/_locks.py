"""A lock for each object of a user's that is not known to be thread-safe."""

import functools
import os
import threading
import types
import weakref
from typing import Any


class Lock:
    """It holds its object, whose id therefore stays its own."""

    def __init__(self, owner: object) -> None:
        self.owner = owner
        self.lock = threading.RLock()


# Not a WeakValueDictionary, whose callback is Python code and can swallow a Ctrl-C.
_locks: dict[int, weakref.ref[Lock]] = {}
_registering = Lock(None)


def _unlock_all() -> None:
    """The threads that held them do not exist in a forked child."""
    for entry in filter(None, [_registering, *(found() for found in list(_locks.values()))]):
        entry.lock = threading.RLock()


os.register_at_fork(after_in_child=_unlock_all)


def lock_of(code: Any) -> Lock:
    """Each look-up of a method makes a new object, so the lock goes with what it belongs to."""
    while isinstance(code, functools.partial):
        code = code.func
    owner = code.__self__ if isinstance(code, types.MethodType) else code
    with _registering.lock:
        known = _locks.get(id(owner))
        if entry := known and known():
            return entry
        entry = Lock(owner)
        _locks[id(owner)] = weakref.ref(entry, functools.partial(_locks.pop, id(owner)))
        return entry

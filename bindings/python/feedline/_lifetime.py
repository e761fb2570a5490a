"""What happens to live loaders when the process forks or exits."""

from __future__ import annotations

import atexit
import os
import weakref
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from feedline._loader import Loader

# Not a WeakSet, whose callback is Python code: a Ctrl-C that landed in it would be lost.
_references: set[weakref.ref[Loader]] = set()


def track(loader: Loader) -> None:
    _references.add(weakref.ref(loader, _references.discard))


def _live_loaders() -> list[Loader]:
    return [loader for reference in list(_references) if (loader := reference()) is not None]


@atexit.register
def _end_threads() -> None:
    """Workers that call Python must end while there still is an interpreter."""
    for loader in _live_loaders():
        loader._stop()
    for loader in _live_loaders():
        # A daemon thread may hold the lock from inside a sampler that never returns.
        if loader._consumer_lock.acquire(timeout=1):
            loader._native.close()
            loader._consumer_lock.release()


def _renew_locks() -> None:
    """A thread that held one when the process forked does not exist in the child."""
    for loader in _live_loaders():
        loader._make_locks()


os.register_at_fork(after_in_child=_renew_locks)

"""Starts and ends worker processes."""

import functools
import multiprocessing
import multiprocessing.process
import os
import signal
import socket
import threading
import time
from multiprocessing.process import BaseProcess
from typing import Any

from feedline import _native, _worker
from feedline._errors import Error

# How long a worker may take to end by itself, and so to flush what it has printed.
_GRACE_SECONDS = 0.25


class Workers:
    """Processes that answer the calls of `pool`. Whoever makes them must close them."""

    def __init__(self, handler: _worker.Handler, *, is_refilled: bool, context: Any = None) -> None:
        """`is_refilled` promises further calls of `fill`. By default the processes are forked."""
        self._handler = handler
        self._context: Any = context or multiprocessing.get_context("fork")
        self._processes: dict[int, BaseProcess] = {}
        self._owner: int | None = None
        self._is_closed = False
        self._lock = threading.RLock()
        self.pool = _native.WorkerPool(
            functools.partial(_describe_end, self._processes), is_refilled
        )

    def are_own(self) -> bool:
        """False in a process that was forked after they had started."""
        return self._owner in (None, os.getpid())

    def fill(self, count: int) -> None:
        """Starts as many as are missing.

        Call it on the user's thread, so that the fork does not catch that holding a library's lock.
        """
        if not self.are_own():
            raise Error(
                "this loader was running when the process forked: make a new one in the child"
            )
        with self._lock:
            while len(self._processes) < count and not self._is_closed:
                self._owner = os.getpid()
                self._start()

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs, os.fdopen(_native.shared_memory(), "rb", 0) as memory:
            ours.setblocking(True)
            socket.send_fds(ours, [b"m"], [memory.fileno()])
            is_parent = self._context.get_start_method() != "forkserver"
            process = self._context.Process(
                target=_worker.serve,
                args=(self._handler, theirs, os.getpid(), is_parent),
                name="feedline",
                daemon=True,
            )
            # The worker inherits the mask, and lifts it once it has its own handler.
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                process.start()
                # Otherwise any child that this process forks would end the worker on exiting.
                multiprocessing.process._children.discard(process)  # type: ignore[attr-defined]
                self.pool.add(process.pid, ours.fileno(), memory.fileno())
                self._processes[process.pid] = process
            except BaseException:
                ours.shutdown(socket.SHUT_RDWR)
                raise
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def close(self) -> None:
        if not self.are_own():
            return
        with self._lock:
            self._is_closed = True
            self.pool.close()
            deadline = time.monotonic() + _GRACE_SECONDS
            processes = list(self._processes.values())
            self._processes.clear()
            try:
                for process in processes:
                    process.join(max(deadline - time.monotonic(), 0))
            finally:
                for process in processes:
                    _end(process)


def _end(process: BaseProcess) -> None:
    if process.exitcode is None:
        process.kill()
        process.join()


def _describe_end(processes: dict[int, BaseProcess], pid: int) -> str:
    process = processes.get(pid)
    if process is None:
        return "the worker processes have been closed"
    # Its socket may close before it exits, and a kill now would hide why.
    process.join(1)
    _end(process)
    processes.pop(pid, None)
    code = process.exitcode
    if code is None or code >= 0:
        return f"the worker process has exited with status {code}"
    name = signal.Signals(-code).name if -code in set(signal.Signals) else f"signal {-code}"
    advice = ", perhaps for lack of memory" if -code == signal.SIGKILL else ""
    return f"the worker process was killed by {name}{advice}"

"""What runs in a worker process."""

import contextlib
import fcntl
import gc
import os
import pickle
import signal
import socket
import stat
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from feedline import _native
from feedline._errors import DataError, Error

# From a request's index, sample and key, to the reply's values and a number that is not negative.
Handler = Callable[[int, _native.Sample, int], tuple[dict[str, Any], int]]

_FAILED = -1
_NICENESS = 5


def serve(handler: Handler, connection: socket.socket, owner: int, is_parent: bool) -> None:
    """Answers requests until the connection is shut down."""
    _native.end_with(owner, is_parent)
    _become_worker()
    connection.setblocking(True)
    _, (memory,), _, _ = socket.recv_fds(connection, 1, 1)
    channel = _native.Channel(connection.fileno(), memory)
    os.close(memory)
    while request := channel.receive():
        try:
            values, number = handler(*request)
            channel.send(_native.Sample.viewing(values), number)
        except Exception as error:
            channel.send(_native.Sample({"error": _pickled(error)}), _FAILED)


def _become_worker() -> None:
    # The parent's garbage may own things, such as a GPU's memory, that a child must not free.
    gc.freeze()
    # Ctrl-C reaches the whole group, and the parent decides what follows. A trainer's handlers
    # would save a checkpoint from here.
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    # Where the CPUs are all busy, the training step goes first.
    os.nice(_NICENESS)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    _unshare_file_positions()


def _unshare_file_positions() -> None:
    """Forked processes share each open file's position, so one's seek would move another's read."""
    output = set()
    for number in (1, 2):
        with contextlib.suppress(OSError):
            output.add(os.fstat(number)[1:3])
    for link in list(Path("/proc/self/fd").iterdir()):
        number = int(link.name)
        # The listing's own descriptor is gone by now.
        with contextlib.suppress(OSError):
            status, flags = os.fstat(number), fcntl.fcntl(number, fcntl.F_GETFL)
            is_read = flags & os.O_ACCMODE != os.O_WRONLY and status[1:3] not in output
            if stat.S_ISREG(status.st_mode) and is_read:
                kept = os.O_ACCMODE | os.O_APPEND | os.O_DIRECT
                with os.fdopen(os.open(link, flags & kept), "rb", 0) as own:
                    own.seek(os.lseek(number, 0, os.SEEK_CUR))
                    os.dup2(own.fileno(), number, os.get_inheritable(number))


def _pickled(error: Exception) -> bytes:
    """With its traceback as text. Many exceptions cannot be rebuilt, so a stand-in goes along."""
    report = "".join(traceback.format_exception(error)).rstrip()
    summary = traceback.format_exception_only(error)[0].strip()
    stand_in = DataError(str(error)) if isinstance(error, DataError) else Error(summary)
    try:
        original = pickle.dumps(error)
    except Exception:
        original = b""
    return pickle.dumps((original, stand_in, report))


def raise_pickled(pickled: bytes) -> NoReturn:
    """Raises in the parent what a worker has raised."""
    original, error, report = pickle.loads(pickled)
    with contextlib.suppress(Exception):
        error = pickle.loads(original)
    if isinstance(error, StopIteration):
        # It would pass for the end of the epoch.
        error = RuntimeError("a function that Feedline called raised StopIteration")
    error.add_note(f"In the worker process:\n{report}")
    raise error

"""The loader."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, Self

from feedline import _native
from feedline._arguments import (
    checked_keywords,
    integer,
    number,
    seed_bits,
    wrong_type,
)
from feedline._batch import Batch, importer, make_batch
from feedline._dataset import Dataset
from feedline._errors import DataWarning, Error
from feedline._samplers import BatchSampler, Sampler
from feedline._values import for_native, indices, plain


class SkippedSample(NamedTuple):
    """A bad sample, and the epoch in which it was first met."""

    index: int  # type: ignore[assignment]
    epoch: int
    message: str

    def __str__(self) -> str:
        return self.message


class Loader:
    """Makes batches of a dataset on its own threads.

    What it hands out depends on the seed, the epoch and the position alone, never on the threads.
    Each `iter(loader)` starts the next epoch; a peek at one batch uses none up.

    Args:
        dataset: What to read.
        batch_size: Rows in a batch. Without it or `batch_sampler`, samples come one at a time.
        shuffle: A fresh permutation of the whole dataset every epoch. "blocks" deals runs of
            neighbours to the ranks and mixes 32 at a time, for slow disks and object stores.
        seed: Of the order and of random ops; the same on all ranks.
        sampler: `fl.weighted(...)`, or a pure function from epoch to indices, for all ranks.
        batch_sampler: `fl.bucketed(...)`, or a pure function from epoch to lists of indices.
        last_batch: "partial", "pad" or "drop". Filler rows are marked in `batch.valid`.
        repeat: Run on through epochs without end.
        rank: Gets every `world_size`-th position. All ranks take `len(loader)` steps.
        world_size: The number of ranks.
        distributed: Take those two from torch.distributed, or else from the launcher's variables.
        on_error: "skip" puts another sample, marked not valid, in the row of a bad one.
        max_errors: The most that one rank skips in an epoch before it raises.
        pad: `{field: value}` stacks a variable field, and adds `<field>_shape`.
        with_index: Also store `batch.index` and `batch.valid` as fields.
        output: "numpy", "torch", "jax" or "dlpack". None of them copies.
        device: Where batches lie: "cpu", "cuda" or "cuda:N". NumPy cannot hold a card's memory, so
            without another `output` the arrays there are `fl.DeviceArray`s.
        num_threads: By default, the CPUs that this process may use.
        prefetch: Batches made ahead, as far as they fit in 1 GiB.
    """

    @checked_keywords
    def __init__(
        self,
        dataset: Dataset,
        batch_size: int | None = None,
        *,
        shuffle: bool | Literal["blocks"] = False,
        seed: int = 0,
        sampler: Sampler | Callable[[int], Iterable[int]] | None = None,
        batch_sampler: BatchSampler | Callable[[int], Iterable[Iterable[int]]] | None = None,
        last_batch: Literal["partial", "pad", "drop"] = "partial",
        repeat: bool = False,
        rank: int = 0,
        world_size: int = 1,
        distributed: bool = False,
        on_error: Literal["raise", "skip"] = "raise",
        max_errors: int = 100,
        pad: Mapping[str, float] | None = None,
        with_index: bool = False,
        output: Literal["numpy", "torch", "jax", "dlpack"] = "numpy",
        device: str = "cpu",
        num_threads: int | None = None,
        prefetch: int | None = None,
    ) -> None:
        if not isinstance(dataset, Dataset):
            wrong_type("dataset", "an fl.Dataset (fl.readers.python wraps other objects)", dataset)
        if isinstance(shuffle, str) and shuffle != "blocks":
            wrong_type("shuffle", "True, False or 'blocks'", shuffle)
        if not isinstance(pad, Mapping | None):
            wrong_type("pad", "a dict from field to fill value", pad)
        if distributed and (rank, world_size) == (0, 1) and (ranks := _torch_ranks()):
            (rank, world_size), distributed = ranks, False

        self.dataset = dataset
        self.batch_size = batch_size
        self._adopt = importer(output)
        self._as_numpy = output == "numpy"
        self._functions: list[Callable[[int], Any]] = []
        self._native = _native.Loader(
            dataset._native,
            {
                "batch_size": batch_size,
                "shuffle": shuffle if isinstance(shuffle, str) else "full" if shuffle else "none",
                "seed": seed_bits(seed),
                "sampler": self._native_sampler(sampler),
                "batch_sampler": self._native_batch_sampler(batch_sampler),
                "last_batch": last_batch,
                "repeat": bool(repeat),
                "rank": rank,
                "world_size": world_size,
                "distributed": bool(distributed),
                "on_error": on_error,
                "max_errors": max_errors,
                "pad": {
                    field: number("a fill value", value) for field, value in (pad or {}).items()
                },
                "with_index": bool(with_index),
                "num_threads": num_threads,
                "prefetch": prefetch,
                "warn": _warn,
                "device": str(device),
            },
        )
        self._lock = threading.RLock()
        self._closed = False
        self._passes = 0
        _references.add(weakref.ref(self, _references.discard))

    def _native_sampler(self, sampler: Any) -> _native.Sampler | None:
        if sampler is None or isinstance(sampler, Sampler):
            return None if sampler is None else sampler._native
        if not callable(sampler):
            wrong_type("sampler", "fl.weighted(...) or a function from epoch to indices", sampler)
        self._functions.append(lambda epoch: indices("a sampler's result", sampler(epoch)))
        return _native.Sampler.from_function(for_native(self._functions[-1]))

    def _native_batch_sampler(self, sampler: Any) -> _native.BatchSampler | None:
        if sampler is None or isinstance(sampler, BatchSampler):
            return None if sampler is None else sampler._native
        if not callable(sampler):
            wrong_type(
                "batch_sampler", "fl.bucketed(...) or a function from epoch to lists", sampler
            )
        self._functions.append(lambda epoch: [indices("a batch", rows) for rows in sampler(epoch)])
        return _native.BatchSampler.from_function(for_native(self._functions[-1]))

    def __len__(self) -> int:
        """The steps of a whole epoch, the same on every rank."""
        with self._lock:
            return self._native.size()

    def __iter__(self) -> Iterator[Batch]:
        with self._lock:
            self._require_open()
            self._native.start()
            self._passes += 1
            return _Pass(self, self._passes)

    def _next(self, pass_number: int) -> Batch | None:
        with self._lock:
            if pass_number != self._passes:
                raise Error("this iterator is stale: iter() was called on its loader again")
            parts = self._native.next(self._as_numpy)
        if parts is None:
            self._require_open()
            return None
        return make_batch(parts, self._adopt)

    def _require_open(self) -> None:
        if self._closed:
            raise Error("the loader is closed")

    @property
    def epoch(self) -> int:
        """The epoch under way, or after its end the next."""
        return self._native.epoch()

    @property
    def step(self) -> int:
        """The batches of this epoch that have been handed out."""
        with self._lock:
            return self._native.step()

    def set_epoch(self, epoch: int) -> None:
        """Picks the epoch that the next `iter` starts. That of a loaded state still resumes."""
        with self._lock:
            self._native.set_epoch(integer("epoch", epoch))

    def state_dict(self) -> dict[str, Any]:
        """Where the run stands: small, JSON-safe, and the same on every rank."""
        with self._lock:
            return self._native.state()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next `iter` finish the state's epoch, with any batch size and ranks."""
        if not isinstance(state, Mapping):
            wrong_type("the state", "what state_dict() returned", state)
        with self._lock:
            self._native.load_state(plain("the state", state))

    @property
    def errors(self) -> list[SkippedSample]:
        """Each bad sample that has been skipped, once its batch was handed out."""
        with self._lock:
            return [SkippedSample(*error) for error in self._native.errors()]

    def stats(self) -> dict[str, float]:
        """Where the time has gone.

        `read_seconds`, `decode_seconds` (ops and functions) and `idle_seconds` (waiting for the
        consumer) are summed over `threads`. `wait_seconds` is how long the consumer waited.
        """
        return self._native.stats()

    def close(self) -> None:
        """Ends the threads. Any thread may call it, and dropping the loader does the same."""
        self._closed = True
        self._native.stop()
        with self._lock:
            self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        where = f"epoch {self.epoch}, step {self.step} of {len(self)}"
        what = f"{len(self.dataset):,} samples, batch_size={self.batch_size}"
        return f"<feedline.Loader: {what}, {where}>"


class _Pass(Iterator[Batch]):
    """Not a generator: one that raised would end silently, in the middle of its epoch."""

    def __init__(self, loader: Loader, number: int) -> None:
        self._loader = loader
        self._number = number
        self._ended = False

    def __next__(self) -> Batch:
        batch = None if self._ended else self._loader._next(self._number)
        if batch is None:
            self._ended = True
            raise StopIteration
        return batch


def _torch_ranks() -> tuple[int, int] | None:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return None


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=5)


# Not a WeakSet, whose callback is Python code: a Ctrl-C that landed in it would be lost.
_references: set[weakref.ref[Loader]] = set()


def _live_loaders() -> list[Loader]:
    return [loader for reference in list(_references) if (loader := reference()) is not None]


@atexit.register
def _end_threads() -> None:
    """Workers that call Python must end while there still is an interpreter."""
    for loader in _live_loaders():
        loader._closed = True
        loader._native.stop()
    for loader in _live_loaders():
        # A daemon thread may hold the lock from inside a sampler that never returns.
        if loader._lock.acquire(timeout=1):
            loader._native.close()
            loader._lock.release()


def _renew_locks() -> None:
    """A thread that held one when the process forked does not exist in the child."""
    for loader in _live_loaders():
        loader._lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_locks)

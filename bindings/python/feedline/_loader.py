"""The loader."""

from __future__ import annotations

import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

from feedline import _lifetime, _native
from feedline._arguments import checked_keywords, integer, seed_bits, wrong_type
from feedline._batch import Batch, importer, make_batch, register_with_frameworks
from feedline._collation import Collate, Pad, finisher, native_pads
from feedline._dataset import Dataset
from feedline._errors import DataWarning, Error, OptionError
from feedline._explanation import Explanation
from feedline._frameworks import EpochSampler, check_ranks, epoch_sampler, process_group
from feedline._op import Op, native_ops
from feedline._probes import probed
from feedline._samplers import BatchSampler, Sampler, native_batch_sampler, native_sampler
from feedline._values import plain

_OF_SOURCES = "source_fingerprint"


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
    Each `iter(loader)` starts the next epoch. One peek at a batch between two epochs uses none up.

    Args:
        dataset: The dataset to read.
        batch_size: The number of rows in a batch. Without it or `batch_sampler`, samples come one
            at a time.
        shuffle: True takes the samples in a new random order every epoch. "blocks" gives each rank
            runs of neighbouring samples and mixes 32 runs at a time, which suits slow disks and
            object stores. "chunks" mixes a few row groups or compressed shards at a time, so that
            each is decoded about once.
        seed: Decides the order and what random ops draw. It must be the same on all ranks.
        sampler: Chooses each epoch's samples, for all ranks together. It is `fl.weighted(...)`,
            `fl.repeated_augmentation(...)`, or a function from the epoch to indices that always
            gives the same result.
        batch_sampler: Chooses each epoch's batches. It is `fl.bucketed(...)`, or such a function
            from the epoch to lists of indices.
        last_batch: If the last batch is not full, "partial" leaves it short, "pad" adds filler
            rows, and "drop" leaves it out. `batch.valid` is false for filler rows.
        repeat: Goes on from each epoch to the next, without end.
        rank: This process's number, from 0. It gets every `world_size`-th sample, and all ranks
            take `len(loader)` steps.
        world_size: The number of ranks.
        distributed: True takes `rank` and `world_size` from torch.distributed or JAX, or else from
            the launcher's variables. False reads all of the data. Under torch.distributed or JAX
            with several processes, one of these three arguments must be given.
        on_error: "raise" raises a bad sample's error. "skip" puts another sample in its row, for
            which `batch.valid` is false.
        max_errors: The most samples that one rank skips in an epoch. One more raises an error.
        pad: `{field: value}` stacks a field whose shape varies, filling it with `value`. It adds
            the field `<field>_shape`, with the samples' own shapes. In place of a value,
            `fl.Pad` also chooses the side, a multiple and a mask.
        batch_ops: Ops of `fl.batch`, which change each batch in turn on the loader's threads.
        with_index: Also stores `batch.index` and `batch.valid` as fields.
        collate: Gets each batch's samples as a list of dicts, on the thread that iterates. The
            loader hands out what it returns. Rows that are not valid are left out, unless all are.
        as_tuple: Hands out these fields as a tuple. Rows are left out as for `collate`.
        output: The type of the arrays. None of the four copies the data.
        device: Where the batches are: "cpu", "cuda" or "cuda:N". NumPy cannot hold a GPU's memory,
            so without another `output` the arrays there are `fl.DeviceArray`s.
        num_threads: The number of worker threads. By default, as many as the CPUs that this
            process may use. A function with `parallel="processes"` gets as many processes.
        prefetch: How many batches are made ahead, as far as they fit in 1 GiB. By default the
            loader chooses.
    """

    @checked_keywords
    def __init__(
        self,
        dataset: Dataset,
        batch_size: int | None = None,
        *,
        shuffle: bool | Literal["blocks", "chunks"] = False,
        seed: int = 0,
        sampler: Sampler | Callable[[int], Iterable[int]] | None = None,
        batch_sampler: BatchSampler | Callable[[int], Iterable[Iterable[int]]] | None = None,
        last_batch: Literal["partial", "pad", "drop"] = "partial",
        repeat: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        distributed: bool | None = None,
        on_error: Literal["raise", "skip"] = "raise",
        max_errors: int = 100,
        pad: Mapping[str, float | Pad] | None = None,
        batch_ops: Op | Sequence[Op] = (),
        with_index: bool = False,
        collate: Collate | None = None,
        as_tuple: Sequence[str] | None = None,
        output: Literal["numpy", "torch", "jax", "dlpack"] = "numpy",
        device: str = "cpu",
        num_threads: int | None = None,
        prefetch: int | None = None,
    ) -> None:
        # From these a trainer makes the loader again, for its own ranks.
        self._arguments = {name: value for name, value in locals().items() if name != "self"}
        if not isinstance(dataset, Dataset):
            wrong_type("dataset", "an fl.Dataset (fl.readers.python wraps other objects)", dataset)
        if isinstance(shuffle, str) and shuffle not in ("blocks", "chunks"):
            wrong_type("shuffle", "True, False, 'blocks' or 'chunks'", shuffle)
        has_ranks = rank is not None or world_size is not None
        self._distributed = False if distributed is None and has_ranks else distributed
        rank, world_size = 0 if rank is None else rank, 1 if world_size is None else world_size
        if distributed and (rank, world_size) == (0, 1) and (group := process_group()):
            rank, world_size, distributed = group.rank, group.size, False

        self.dataset = dataset
        self.batch_size = batch_size
        self.batch_sampler = batch_sampler
        self._is_sequential = not shuffle and sampler is None and batch_sampler is None
        importer(output)
        self._output = output
        self._as_numpy = output == "numpy"
        has_batch_axis = batch_size is not None or batch_sampler is not None
        self._finisher = finisher(collate, as_tuple, has_batch_axis)
        self._samplers: list[Callable[[int], Any]] = []
        self._workers = {
            function: function.new_workers(is_refilled=True)
            for function in dataset._functions()
            if function.in_processes
        }
        self._native = _native.Loader(
            dataset._native,
            {
                "batch_size": batch_size,
                "shuffle": shuffle if isinstance(shuffle, str) else "full" if shuffle else "none",
                "seed": seed_bits(seed),
                "sampler": native_sampler(sampler, self._samplers),
                "batch_sampler": native_batch_sampler(batch_sampler, self._samplers),
                "last_batch": last_batch,
                "repeat": bool(repeat),
                "rank": rank,
                "world_size": world_size,
                "distributed": bool(distributed),
                "on_error": on_error,
                "max_errors": max_errors,
                "pad": native_pads(pad),
                "batch_ops": native_ops(batch_ops),
                "with_index": bool(with_index),
                "num_threads": num_threads,
                "prefetch": prefetch,
                "warn": _warn,
                "device": str(device),
                "as_lists": collate is not None and not batch_ops,
                "worker_pools": [(one.native, its.pool) for one, its in self._workers.items()],
            },
        )
        self._make_locks()
        self._closed = False
        self._passes = 0
        self._threads = int(self._native.stats()["threads"])
        for workers in self._workers.values():
            weakref.finalize(self, workers.close)
        _lifetime.track(self)

    def _make_locks(self) -> None:
        # Whatever moves the loader holds both. Only the first is held while waiting for the
        # workers, whose Python functions may ask where the loader stands.
        self._consumer_lock = threading.RLock()
        self._lock = threading.RLock()

    def __len__(self) -> int:
        """The steps of a whole epoch, the same on every rank."""
        with self._lock:
            return self._native.size()

    def __iter__(self) -> Iterator[Any]:
        with self._consumer_lock, self._lock:
            self._require_open()
            check_ranks(self._distributed, self._native.rank(), self._native.world_size())
            register_with_frameworks()
            probed.clear()
            self._native.start()
            self._passes += 1
            return _Pass(self, self._passes)

    def _next(self, current: _Pass) -> Batch | None:
        with self._consumer_lock:
            if current.has_ended:
                return None
            if current.number != self._passes:
                raise Error("this iterator is stale: iter() was called on its loader again")
            while True:
                # This also replaces a process that has died.
                for workers in self._workers.values():
                    workers.fill(self._threads)
                with self._lock:
                    parts = self._native.poll(self._as_numpy)
                if parts is not None or not self._native.wait():
                    break
            if parts is None:
                self._require_open()
                current.has_ended = True
                return None
        return make_batch(parts, self._output)

    def _finish(self, batch: Batch) -> Any:
        return self._finisher(batch) if self._finisher else batch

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

    @property
    def sampler(self) -> EpochSampler:
        """Where trainers announce the epoch: its `set_epoch` is the loader's."""
        return epoch_sampler(self, self._is_sequential)

    def set_epoch(self, epoch: int, step: int | None = None) -> None:
        """Picks the epoch that the next `iter` starts.

        Args:
            epoch: From 0.
            step: Skips this many batches, without reading them. By default none are skipped,
                unless the loader was about to resume this same epoch.
        """
        with self._consumer_lock, self._lock:
            if step is None:
                self._native.set_epoch(integer("epoch", epoch))
            else:
                self._native.set_step(integer("epoch", epoch), integer("step", step))

    def state_dict(self) -> dict[str, Any]:
        """Where the run stands: small, JSON-safe, and the same on every rank."""
        of_sources = self.dataset._source_fingerprint()
        with self._lock:
            return self._native.state() | ({_OF_SOURCES: of_sources} if of_sources else {})

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next `iter` finish the state's epoch, with any batch size and ranks."""
        if not isinstance(state, Mapping):
            wrong_type("the state", "what state_dict() returned", state)
        if _OF_SOURCES in state and state[_OF_SOURCES] != self.dataset._source_fingerprint():
            raise OptionError("the state is from another dataset: its source's fingerprint differs")
        with self._consumer_lock, self._lock:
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
        A loader that uses a GPU also counts what nvJPEG, NVDEC and cuFile did and refused.
        """
        return self._native.stats()

    def explain(self) -> str:
        """The plan: the loader's settings, how each field is collated, and `Dataset.explain`."""
        return Explanation(self._native.explain())

    def close(self) -> None:
        """Ends the threads and processes, as dropping the loader does. Any thread may call it."""
        self._stop()
        with self._consumer_lock:
            self._native.close()

    def _stop(self) -> None:
        self._closed = True
        self._native.stop()
        for workers in self._workers.values():
            workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        where = f"epoch {self.epoch}, step {self.step} of {len(self)}"
        what = f"{len(self.dataset):,} samples, batch_size={self.batch_size}"
        return f"<feedline.Loader: {what}, {where}>"


class _Pass(Iterator[Any]):
    """Not a generator: one that raised would end silently, in the middle of its epoch."""

    def __init__(self, loader: Loader, number: int) -> None:
        self._loader = loader
        self.number = number
        self.has_ended = False

    def __next__(self) -> Any:
        batch = self._loader._next(self)
        if batch is None:
            raise StopIteration
        try:
            return self._loader._finish(batch)
        except StopIteration as stop:
            raise RuntimeError("collate raised StopIteration") from stop


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=5)

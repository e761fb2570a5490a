"""The DataLoader and its epochs."""

from __future__ import annotations

import collections
import contextlib
import copy
import dataclasses
import functools
import hashlib
import itertools
import types
import weakref
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from typing import Any

import torch

from feedline._arguments import wrong_type
from feedline._draws import globals_preserved
from feedline._errors import ArgumentError, Error, OptionError, WorkerError
from feedline.compat.torch._fetching import Fetcher, WorkerGroup, pinned
from feedline.compat.torch._order import rank_of, sampler_states, set_sampler_states, with_keys

_VERSION = 1


class DataLoader(torch.utils.data.DataLoader):  # type: ignore[misc]
    """torch's DataLoader for a map-style dataset, with its arguments and its order of samples.

    Its batches need no room in /dev/shm, and it can resume in the middle of an epoch. In workers,
    the global random generators are seeded for each batch, so any number of workers gives the same
    bytes.
    """

    @functools.wraps(torch.utils.data.DataLoader.__init__, assigned=())  # type: ignore[misc]
    def __init__(self, dataset: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(dataset, torch.utils.data.IterableDataset):
            raise ArgumentError(
                "an IterableDataset can be read only from its start, so its samples cannot be "
                "shared out or skipped on resuming: give it __len__ and __getitem__ and derive it "
                "from Dataset, or keep torch's DataLoader for it"
            )
        super().__init__(dataset, *args, **kwargs)
        self._place = _Place()
        self._is_resuming = False
        self._kept_workers: WorkerGroup | None = None
        self._current: weakref.ref[_Epoch] | None = None

    def __iter__(self) -> _Epoch:
        previous = self._current and self._current()
        if previous and self.persistent_workers:
            previous.abandon()
        place, is_resuming, self._is_resuming = self._place, self._is_resuming, False
        if not is_resuming:
            place = place.following(None)
        epoch = _Epoch(self, place)
        self._place, self._current = place, weakref.ref(epoch)
        return epoch

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept_workers": None, "_current": None}

    def state_dict(self) -> dict[str, Any]:
        """Where the latest `iter` stands. It counts only the batches that were handed out."""
        place = self._place
        if not self._is_resuming and place.has_ended:
            place = place.following(sampler_states(self, with_globals=False))
        return {"version": _VERSION, "size": _length(self.dataset), **dataclasses.asdict(place)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next `iter` finish the state's epoch, without reading what it has had."""
        names = [field.name for field in dataclasses.fields(_Place)]
        if not isinstance(state, Mapping) or not {"version", "size", *names} <= state.keys():
            wrong_type("the state", "what this class's state_dict() returned", state)
        if state["version"] != _VERSION:
            raise OptionError(f"the state has version {state['version']}, from a later release")
        if state["size"] != _length(self.dataset):
            raise OptionError(
                f"the state is from another dataset: one of {state['size']} samples, "
                f"not {_length(self.dataset)}"
            )
        self._place = _Place(**{name: copy.deepcopy(state[name]) for name in names})
        self._is_resuming = True


def _length(sized: Any) -> int | None:
    with contextlib.suppress(TypeError, NotImplementedError):
        return len(sized)
    return None


@dataclasses.dataclass
class _Place:
    epoch: int = -1
    step: int = 0
    has_ended: bool = True
    # The workers' seed, once it has been drawn.
    seed: int | None = None
    # What the order was drawn from.
    start: dict[str, Any] | None = None
    # Of the batches that one rank has had.
    checksum: int = 0
    rank: int = 0

    def following(self, start: dict[str, Any] | None) -> _Place:
        return _Place(self.epoch + 1, has_ended=False, seed=self.seed, start=start)


class _Epoch(Iterator[Any]):
    def __init__(self, loader: DataLoader, place: _Place) -> None:
        self._loader = loader
        self._place = place
        self._pins = loader.pin_memory and torch.accelerator.is_available()
        self._fetcher = Fetcher(loader, types.SimpleNamespace())
        self._steps = _length(loader)
        self._workers: WorkerGroup | None = None
        # The keys of the coming batches, and the futures of those that have been submitted.
        self._keys: collections.deque[Any] = collections.deque()
        self._futures: collections.deque[Future[Any]] = collections.deque()
        self._is_stale = False

        # The global generators are put back, since the training goes on from later states.
        is_replayed = place.start is not None and place.start["globals"] is not None
        with globals_preserved() if is_replayed else contextlib.nullcontext():
            if place.start is not None:
                set_sampler_states(loader, place.start, with_epoch=is_replayed)
            place.start = sampler_states(loader, with_globals=True)
            self._start_order(is_replayed)
        self._submit()

    def _start_order(self, is_replayed: bool) -> None:
        """It draws just as torch does, so that the same seed gives the same order."""
        loader, place = self._loader, self._place
        self._order = iter(loader.sampler if loader.batch_sampler is None else loader.batch_sampler)
        if place.seed is None or not loader.persistent_workers or (is_replayed and not place.epoch):
            seed = torch.empty((), dtype=torch.int64, device="cpu")
            place.seed = int(seed.random_(generator=loader.generator))
        checksum = functools.reduce(with_keys, itertools.islice(self._order, place.step), 0)
        if place.rank == rank_of(loader) and checksum != place.checksum:
            raise OptionError(
                f"the sampler draws other batches for epoch {place.epoch} than when the state was "
                "saved: it needs the same arguments, and a generator or a state_dict of its own "
                "if it draws while it is iterated"
            )
        place.checksum, place.rank = checksum, rank_of(loader)
        self._draw(1)

    def _draw(self, count: int) -> None:
        self._keys += itertools.islice(self._order, max(count - len(self._keys), 0))

    def _submit(self) -> None:
        loader, place = self._loader, self._place
        if loader.num_workers == 0 or place.has_ended:
            return
        if self._workers is None:
            assert place.seed is not None
            self._workers = loader._kept_workers or WorkerGroup(loader, place.seed, self._pins)
            loader._kept_workers = self._workers if loader.persistent_workers else None
        self._draw(loader.prefetch_factor * loader.num_workers)
        while (ahead := len(self._futures)) < len(self._keys):
            step = place.step + ahead
            digest = hashlib.blake2b(f"{place.seed} {place.epoch} {step}".encode(), digest_size=8)
            seed = int.from_bytes(digest.digest())
            self._futures.append(self._workers.submit(step, self._keys[ahead], seed))

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        if self._is_stale:
            raise Error("this iterator is stale: iter() was called on its loader again")
        self._draw(1)
        if not self._keys:
            self._end()
            raise StopIteration
        if self._loader.num_workers == 0:
            batch = self._fetcher.fetch(self._advance())
            return pinned(batch) if self._pins else batch

        future = self._wait()
        self._futures.popleft()
        self._advance()
        self._submit()
        return future.result()

    def _wait(self) -> Future[Any]:
        """If it raises, the epoch stays where it is. New workers then try the batch again."""
        self._submit()
        assert self._workers
        awaited = [*self._workers.started, self._futures[0]]
        if wait(awaited, self._loader.timeout or None).not_done:
            raise RuntimeError(f"DataLoader timed out after {self._loader.timeout} seconds")
        for future in awaited:
            error = future.exception()
            if isinstance(error, WorkerError) or (error and future is not awaited[-1]):
                self._workers.close()
                self._workers = self._loader._kept_workers = None
                self._futures.clear()
                raise error
        return awaited[-1]

    def _advance(self) -> Any:
        keys = self._keys.popleft()
        self._place.step += 1
        self._place.checksum = with_keys(self._place.checksum, keys)
        # A trainer that knows the length asks for nothing more.
        if self._place.step == self._steps:
            self._draw(1)
            if not self._keys:
                self._end()
        return keys

    def _end(self) -> None:
        self._place.has_ended = True
        if self._workers and not self._loader.persistent_workers:
            self._workers.close()

    def abandon(self) -> None:
        self._is_stale = not self._place.has_ended
        for future in self._futures:
            future.cancel()

"""Makes a DataLoader's batches, in this process or in workers."""

import multiprocessing
import queue
import threading
import weakref
from concurrent.futures import Future
from typing import Any

import torch
from torch.utils.data import _utils

from feedline import _native
from feedline._draws import seed_globals
from feedline._errors import WorkerError
from feedline._workers import Workers
from feedline.compat.torch._transport import pack, unpack

_START, _FETCH = 0, 1
_WHOLE_BATCH = -1


class Fetcher:
    """Reads the samples of one batch, and collates them."""

    def __init__(self, loader: Any, row: Any) -> None:
        """`row.value` follows the row that is being read."""
        self.dataset = loader.dataset
        self.row = row
        self._collate = loader.collate_fn
        self._is_batched = loader.batch_sampler is not None

    def fetch(self, keys: Any) -> Any:
        self.row.value = _WHOLE_BATCH
        if not self._is_batched:
            return self._collate(self.dataset[keys])
        if read_all := getattr(self.dataset, "__getitems__", None):
            return self._collate(read_all(keys))
        samples = []
        for self.row.value, key in enumerate(keys):
            samples.append(self.dataset[key])
        self.row.value = _WHOLE_BATCH
        return self._collate(samples)

    def place(self, keys: Any) -> str:
        """Where `fetch` stood when it failed."""
        if self._is_batched and self.row.value == _WHOLE_BATCH:
            return f"the batch of samples {keys!r:.400}"
        return f"sample {list(keys)[self.row.value] if self._is_batched else keys!r:.400}"


class _Handler:
    """What a worker process does with its requests."""

    def __init__(self, loader: Any, fetcher: Fetcher, number: int, seed: int) -> None:
        self._fetcher = fetcher
        self._initialize = loader.worker_init_fn
        self._info = {"id": number, "num_workers": loader.num_workers, "seed": seed + number}

    def __call__(self, kind: int, request: _native.Sample, key: int) -> tuple[dict[str, Any], int]:
        if kind == _START:
            self._start()
            return pack(None), 0
        seed_globals(key)
        return pack(self._fetcher.fetch(unpack(request.values()))), 0

    def _start(self) -> None:
        seed_globals(self._info["seed"])
        info = _utils.worker.WorkerInfo(**self._info, dataset=self._fetcher.dataset)
        _utils.worker._worker_info = info
        # In a worker, torch's own would stack into /dev/shm.
        collators = _utils.collate.default_collate_fn_map
        if collators[torch.Tensor] is _utils.collate.collate_tensor_fn:
            collators[torch.Tensor] = lambda batch, **_: torch.stack(batch)
        if self._initialize is not None:
            self._initialize(self._info["id"])


_Task = tuple[Future[Any], int, Any, int]


class _Worker:
    """A process, and the thread that waits for it without the GIL."""

    def __init__(self, loader: Any, number: int, seed: int, pins: bool) -> None:
        context = loader.multiprocessing_context or multiprocessing.get_context("fork")
        self._fetcher = Fetcher(loader, context.RawValue("q", _WHOLE_BATCH))
        handler = _Handler(loader, self._fetcher, number, seed)
        self._process = Workers(handler, is_refilled=False, context=context)
        self._tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._device = torch.accelerator.current_device_index() if pins else None

    def start_process(self) -> None:
        self._process.fill(1)

    def start_thread(self) -> Future[Any]:
        # A daemon, since the interpreter would wait at exit for any other.
        threading.Thread(target=self._run, name="feedline", daemon=True).start()
        return self.submit(_START, None, 0)

    def submit(self, kind: int, keys: Any, seed: int) -> Future[Any]:
        future: Future[Any] = Future()
        self._tasks.put((future, kind, keys, seed))
        return future

    def close(self) -> None:
        self._tasks.put(None)
        self._process.close()

    def _run(self) -> None:
        if self._device is not None:
            torch.accelerator.set_device_index(self._device)
        while task := self._tasks.get():
            self._do(*task)
            del task

    def _do(self, future: Future[Any], kind: int, keys: Any, seed: int) -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            reply, _ = self._process.pool.call(kind, _native.Sample(pack(keys)), seed)
            batch = unpack(reply.values())
            future.set_result(batch if self._device is None else pinned(batch))
        except Exception as error:
            place = "starting a worker" if kind == _START else self._fetcher.place(keys)
            if isinstance(error, WorkerError):
                error = WorkerError(f"{place}: {error}")
            else:
                error.add_note(f"{place}: raised in a DataLoader's worker process")
            future.set_exception(error)


class WorkerGroup:
    """A DataLoader's workers, which take its batches in turn. They end when it is dropped."""

    def __init__(self, loader: Any, seed: int, pins: bool) -> None:
        self._workers = [_Worker(loader, n, seed, pins) for n in range(loader.num_workers)]
        self.close = weakref.finalize(self, _close_all, self._workers)
        for worker in self._workers:
            worker.start_process()
        self.started = [worker.start_thread() for worker in self._workers]

    def submit(self, step: int, keys: Any, seed: int) -> Future[Any]:
        return self._workers[step % len(self._workers)].submit(_FETCH, keys, seed)


def _close_all(workers: list[_Worker]) -> None:
    # First all are told, so that they end side by side.
    for worker in workers:
        if worker._process.are_own():
            worker._process.pool.close()
    for worker in workers:
        worker.close()


def pinned(batch: Any) -> Any:
    return _utils.pin_memory.pin_memory(batch)

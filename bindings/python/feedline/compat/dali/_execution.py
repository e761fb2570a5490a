"""Runs a program, one batch after another."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from feedline._device import upload
from feedline._errors import DataError, Error, OptionError
from feedline.compat.dali._external import Feed
from feedline.compat.dali._graph import Node
from feedline.compat.dali._program import Program
from feedline.compat.dali._reader import OpenReader, ReaderNode
from feedline.compat.dali._stages import Batches, Columns, later_stage, streaming_stage
from feedline.compat.dali.tensors import TensorList
from feedline.compat.dali.types import CPU_ONLY_DEVICE_ID, BatchInfo


@dataclasses.dataclass(frozen=True)
class Place:
    """Which batch comes next. Only external sources end an epoch."""

    batches: int = 0
    epoch: int = 0
    step: int = 0


def _usable_gpu(device_id: int | None) -> str:
    try:
        if device_id == CPU_ONLY_DEVICE_ID:
            raise OptionError("device_id is CPU_ONLY_DEVICE_ID")
        return upload(np.zeros(1), "cuda" if device_id is None else f"cuda:{device_id}").device
    except Error as error:
        raise OptionError(
            f"device='mixed', device='gpu' and .gpu() need a GPU, but {error}. "
            "To run without one, give device='cpu' and leave .gpu() out"
        ) from None


class Execution:
    def __init__(
        self,
        program: Program,
        batch_size: int,
        threads: int | None,
        device_id: int | None,
        place: Place,
    ) -> None:
        self.program = program
        self.place = place
        self.feeds: dict[Node, Feed] = {node: Feed(node, batch_size) for node in program.externals}
        # Whether a source has raised StopIteration, since the last reset.
        self.has_ended = False
        self._batch_size = batch_size
        self._threads = threads
        self._gpu = _usable_gpu(device_id) if program.needs_gpu else "cpu"
        self._later = [later_stage(program, stage, threads) for stage in program.stages[1:]]
        self._stream: Batches | None = None
        # Finishes the next batch, or raises what went wrong in beginning it.
        self._ahead: Callable[[], Columns] | None = None

    @functools.cached_property
    def readers(self) -> list[OpenReader]:
        return list(map(self._open, self.program.readers))

    def _open(self, node: ReaderNode) -> OpenReader:
        # Operators work on the host, so only what goes straight out is read into the GPU.
        is_direct = node.needs_gpu and not self.program.is_read_by_a_node(node.values()[0])
        return OpenReader(node, self.program.seeds[node], self._gpu if is_direct else None)

    def stream(self) -> Batches | None:
        """Opens the readers and binds the first stage, unless there is none."""
        if self._stream is None and self.program.stages[0].outputs:
            self._stream = streaming_stage(
                self.program, self.readers, self._batch_size, self._threads, self._gpu
            )
            self._stream.loader.set_epoch(0, self.place.batches)
        return self._stream

    def pad_epochs(self, like: OpenReader) -> None:
        """Ends each epoch with a full batch, in all the readers that keep step with `like`."""
        for reader in self.readers:
            is_alike = all(
                reader.meta()[key] == like.meta()[key] for key in ("epoch_size", "number_of_shards")
            )
            if is_alike and not reader.is_padded:
                reader.is_padded = True
                self._stream = None

    def next(self, before_batch: Callable[[], None], is_fed: bool) -> tuple[TensorList, ...]:
        """`is_fed` says that `before_batch` feeds the external sources that need it."""
        if self.has_ended:
            raise StopIteration
        ahead, self._ahead = self._ahead, None
        try:
            columns = (ahead or self._begin(before_batch))()
        except StopIteration:
            self.has_ended = True
            raise
        self.place = Place(self.place.batches + 1, self.place.epoch, self.place.step + 1)
        if self._later and (is_fed or all(feed.is_ready for feed in self.feeds.values())):
            self._ahead = _deferring_errors(self._begin, before_batch)
        return tuple(
            columns[own._value]._on(self._gpu)
            if own.device == "gpu"
            else columns[own._value].as_cpu()
            for own in self.program.outputs
        )

    def reset(self) -> None:
        if self.has_ended:
            self.has_ended = False
            self.place = Place(self.place.batches, self.place.epoch + 1)

    def close(self) -> None:
        self._ahead = None
        if self._stream:
            self._stream.loader.close()

    def _begin(self, before_batch: Callable[[], None]) -> Callable[[], Columns]:
        """Does all of a batch's work but for the last plan, which it leaves running."""
        before_batch()
        columns: Columns = {}
        for node, feed in self.feeds.items():
            batches = feed.take(BatchInfo(self.place.step, self.place.epoch))
            columns |= zip(node.values(), batches, strict=True)
        if stream := self.stream():
            columns |= stream.take()

        running: Batches | None = None
        for stage, begin in zip(self.program.stages[1:], self._later, strict=True):
            columns |= running.take() if running else {}
            for node in stage.functions:
                results = node.run([columns[own] for own in node.inputs], self._rows(columns))
                columns |= zip(node.values(), results, strict=True)
            rows, first = self._rows(columns), self.place.batches * self._batch_size
            running = begin(columns, rows, first) if stage.outputs else None
        return lambda: columns | (running.take() if running else {})

    def _rows(self, columns: Columns) -> int:
        sizes = {len(batch): value.node.op for value, batch in columns.items()}
        if len(sizes) > 1:
            found = ", ".join(f"{size} from {op}" for size, op in sizes.items())
            raise DataError(
                f"all parts of a batch must have as many samples, and there are {found}"
            )
        return next(iter(sizes), self._batch_size)


def _deferring_errors(
    begin: Callable[..., Callable[[], Columns]], *arguments: Any
) -> Callable[[], Columns]:
    """An error belongs to the batch that is being begun, and not to the one before."""
    try:
        return begin(*arguments)
    except Exception as caught:
        error = caught

    def fail() -> Columns:
        raise error

    return fail

"""Cuts the endless batches of pipelines into epochs."""

import contextlib
import enum
import warnings
from typing import Any, Self

from feedline._arguments import check_choice, integer, wrong_type
from feedline._errors import OptionError
from feedline.compat.dali.pipeline import Pipeline
from feedline.compat.dali.tensors import TensorList

__all__ = ["LastBatchPolicy"]


class LastBatchPolicy(enum.Enum):
    """What becomes of an epoch's last batch if it is not full."""

    FILL = 0
    DROP = 1
    PARTIAL = 2


def _rounded_up(count: int, divisor: int) -> int:
    return -(-count // divisor)


class _DaliBaseIterator:
    """Subclasses in programs read `_size`, `_size_no_pad`, `_shards_num`, `_reader_name` and
    `_last_batch_policy`, so those keep DALI's names.
    """

    def __init__(
        self,
        pipelines: Pipeline | list[Pipeline],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        self._pipes = list(pipelines) if isinstance(pipelines, list | tuple) else [pipelines]
        if not self._pipes or not all(isinstance(pipe, Pipeline) for pipe in self._pipes):
            wrong_type("pipelines", "a Pipeline or a list of them", pipelines)
        self.batch_size = self._common("batch_size", [pipe._rows for pipe in self._pipes])
        if isinstance(auto_reset, str):
            check_choice("auto_reset", auto_reset, ["yes", "no"])
        self._auto_reset = bool(auto_reset) and auto_reset != "no"
        if fill_last_batch is not None:
            last_batch_policy = LastBatchPolicy["FILL" if fill_last_batch else "PARTIAL"]
        if not isinstance(last_batch_policy, LastBatchPolicy):
            wrong_type("last_batch_policy", "a LastBatchPolicy", last_batch_policy)

        self._given_size = int(size) if isinstance(size, float) else integer("size", size)
        if self._given_size == 0 or (reader_name and (self._given_size > 0 or last_batch_padded)):
            raise OptionError(
                "give reader_name, or a positive size and last_batch_padded, not both"
            )
        self._reader_name = reader_name
        self._has_epochs = bool(reader_name) or self._given_size > 0
        self._last_batch_policy = last_batch_policy if self._has_epochs else LastBatchPolicy.FILL
        self._last_batch_padded = bool(last_batch_padded)
        for pipe in self._pipes:
            pipe.build()
        if reader_name:
            self._follow_reader(reader_name)

        # Each counts batches of one pipeline: those before this epoch, and those of it so far.
        state = self._common(
            "checkpoint", [p._restored and p._restored.iterator for p in self._pipes]
        )
        state = state or {"epoch": 0, "before": 0, "step": 0, "has_ended": False}
        self._epoch, self._before, self._step = (
            int(state[key]) for key in ("epoch", "before", "step")
        )
        # Whether the program has seen this epoch end, and whether `iter` should then move on.
        self._has_ended = self._ever_consumed = bool(state["has_ended"])
        if prepare_first_batch:
            for pipe in self._pipes:
                pipe.schedule_run()

    @staticmethod
    def _common(what: str, values: list[Any]) -> Any:
        if any(value != values[0] for value in values):
            raise OptionError(f"all pipelines must have the same {what}, and they have {values}")
        return values[0]

    def _follow_reader(self, name: str) -> None:
        metas = [pipe.reader_meta(name) for pipe in self._pipes]
        self._size_no_pad, self._shards_num, self._last_batch_padded, self._is_stick_to_shard = (
            self._common(key, [meta[key] for meta in metas])
            for key in ("epoch_size", "number_of_shards", "pad_last_batch", "stick_to_shard")
        )
        self._first_shards = [meta["shard_id"] for meta in metas]
        if self._last_batch_policy == LastBatchPolicy.DROP and self._size < self.batch_size:
            raise OptionError(
                f"DROP leaves no batch of {self.batch_size} in a shard of {self._size}"
            )
        if self._last_batch_policy == LastBatchPolicy.PARTIAL:
            # The rows that are cut off would otherwise be the next epoch's first samples.
            for pipe in self._pipes:
                pipe._built().pad_epochs(like=pipe._reader_named(name))

    # How long an epoch is.

    @property
    def _step_rows(self) -> int:
        """What one step counts towards the size."""
        return int(self.batch_size * (1 if self._reader_name else len(self._pipes)))

    @property
    def _runs_on(self) -> bool:
        """Whether an epoch's last batch is filled with the next epoch's first samples."""
        return self._last_batch_policy == LastBatchPolicy.FILL and not self._last_batch_padded

    @property
    def _size(self) -> int:
        if not self._reader_name:
            return self._given_size
        if self._last_batch_policy == LastBatchPolicy.DROP:
            return int(self._size_no_pad // self._shards_num)
        longest = _rounded_up(self._size_no_pad, self._shards_num)
        return longest if self._last_batch_padded else self._batches_read() * self._step_rows

    @property
    def size(self) -> int:
        """The samples of an epoch: with a reader those of one shard, and otherwise as given."""
        return self._size

    def _batches_read(self) -> int:
        """How many batches this epoch takes from each pipeline, with those that it leaves out."""
        total, shards = (
            (self._size_no_pad, self._shards_num) if self._reader_name else (self._size, 1)
        )
        if self._runs_on:
            # The epoch ends once every shard has been read to its end.
            if self._reader_name and not self._is_stick_to_shard:
                due = _rounded_up((self._epoch + 1) * total, shards)
            else:
                due = (self._epoch + 1) * _rounded_up(total, shards)
            return max(1, _rounded_up(due, self._step_rows) - self._before)
        is_cut = self._last_batch_policy == LastBatchPolicy.DROP and not self._last_batch_padded
        return _rounded_up(
            total // shards if is_cut else _rounded_up(total, shards), self._step_rows
        )

    def _real_rows(self) -> list[int]:
        """The samples that each pipeline has in this epoch, for PARTIAL."""
        if not self._reader_name:
            steps, rest = divmod(self._size, self._step_rows)
            starts = range(0, self._step_rows, self.batch_size)
            return [
                steps * self.batch_size + min(max(rest - own, 0), self.batch_size) for own in starts
            ]
        moved = 0 if self._is_stick_to_shard else self._epoch
        total, shards = self._size_no_pad, self._shards_num
        own = [(first + moved) % shards for first in self._first_shards]
        return [(shard + 1) * total // shards - shard * total // shards for shard in own]

    def _steps(self) -> int:
        if self._last_batch_policy == LastBatchPolicy.DROP:
            return self._size // self._step_rows
        if self._last_batch_policy == LastBatchPolicy.PARTIAL:
            return _rounded_up(max(self._real_rows()), self.batch_size)
        return self._batches_read()

    def __len__(self) -> int:
        if not self._has_epochs:
            raise TypeError("without size or reader_name, the iterator has no length")
        return self._steps()

    # Going through it.

    def _next_outputs(self) -> list[tuple[tuple[TensorList, ...], int]]:
        """For each pipeline that has samples left, its outputs and how many of their rows count."""
        self._ever_consumed = True
        try:
            if self._has_epochs and self._step >= self._steps():
                raise StopIteration
            batches = [pipe.share_outputs() for pipe in self._pipes]
        except StopIteration:
            self._has_ended = True
            if self._auto_reset:
                self.reset()
            raise
        rows = [len(outputs[0]) for outputs in batches]
        if self._has_epochs and min(rows) < self.batch_size:
            raise OptionError("with size or reader_name, every batch must have batch_size samples")
        if self._last_batch_policy == LastBatchPolicy.PARTIAL:
            rows = [
                min(own - self._step * self.batch_size, self.batch_size)
                for own in self._real_rows()
            ]
        self._step += 1
        return [pair for pair in zip(batches, rows, strict=True) if pair[1] > 0]

    def _is_in_mid_epoch(self) -> bool:
        has_ended = any(pipe.empty() for pipe in self._pipes)
        return self._has_epochs and not has_ended and self._step < self._steps()

    def reset(self) -> None:
        """Starts the next epoch, if this one has ended."""
        if self._is_in_mid_epoch():
            if self._step > 0:
                warnings.warn("the epoch has not ended, so reset() does nothing", stacklevel=2)
            return
        read = self._batches_read() if self._has_epochs else self._step
        for pipe in self._pipes:
            _skip(pipe, read - self._step)
            pipe.reset()
        self._epoch, self._before, self._step = self._epoch + 1, self._before + read, 0
        self._has_ended = False

    def __iter__(self) -> Self:
        if self._ever_consumed and self._step > 0:
            self.reset()
        return self

    def __next__(self) -> Any:
        raise NotImplementedError

    def next(self) -> Any:
        return self.__next__()

    def checkpoints(self) -> list[bytes]:
        """One for each pipeline. An iterator over pipelines made from them goes on from here."""
        state = {"epoch": self._epoch, "before": self._before, "step": self._step}
        state["has_ended"] = self._has_ended
        return [pipe._checkpoint(state) for pipe in self._pipes]


def _skip(pipe: Pipeline, batches: int) -> None:
    with contextlib.suppress(StopIteration):
        for _ in range(batches):
            pipe.share_outputs()


def named_outputs(output_map: list[str], outputs: tuple[TensorList, ...]) -> dict[str, TensorList]:
    if len(set(output_map)) != len(output_map) or len(output_map) != len(outputs):
        raise OptionError(f"output_map needs {len(outputs)} different names, and is {output_map}")
    return dict(zip(output_map, outputs, strict=True))

"""`external_source`: batches that the program makes."""

import collections
import dataclasses
import inspect
from collections.abc import Iterable, Iterator
from typing import Any

from feedline._arguments import check_choice, checked_keywords, integer, wrong_type
from feedline._errors import DataError, OptionError
from feedline.compat.dali._batch_operators import copied_batch, for_each_output, host_copy
from feedline.compat.dali._enums import name_of
from feedline.compat.dali._graph import Node
from feedline.compat.dali._reader import check_hint
from feedline.compat.dali.data_node import DataNode
from feedline.compat.dali.tensors import TensorListCPU
from feedline.compat.dali.types import BatchInfo, SampleInfo

TUNING = (
    *("no_copy", "blocking", "use_copy_kernel", "prefetch_queue_depth", "bytes_per_sample_hint"),
    "cuda_stream",
)


@dataclasses.dataclass(eq=False, kw_only=True)
class ExternalNode(Node):
    source: Any
    gives_tuples: bool
    gives_batches: bool
    takes_batch_info: bool
    cycle: str
    repeats_last: bool
    layouts: list[str | None]
    dtypes: list[Any]
    ranks: list[int | None]


@checked_keywords
def external_source(
    source: Any = None,
    num_outputs: int | None = None,
    *,
    cycle: bool | str | None = None,
    name: str | None = None,
    device: str = "cpu",
    layout: Any = None,
    dtype: Any = None,
    ndim: Any = None,
    batch: bool | None = None,
    batch_info: bool | None = None,
    repeat_last: bool = False,
    parallel: bool | None = None,
    no_copy: bool | None = None,
    blocking: bool | None = None,
    use_copy_kernel: bool | None = None,
    cuda_stream: Any = None,
    prefetch_queue_depth: int | None = None,
    bytes_per_sample_hint: Any = None,
) -> DataNode | list[DataNode]:
    """Takes batches or samples from a function or an iterable, or from `feed_input`."""
    check_choice("device", device, ["cpu", "gpu"])
    hints = [no_copy, blocking, use_copy_kernel, prefetch_queue_depth, bytes_per_sample_hint]
    for keyword, hint in zip(["parallel", *TUNING], [parallel, *hints], strict=False):
        check_hint(keyword, hint or 0)
    mode = cycle if isinstance(cycle, str) else "quiet" if cycle else "no"
    check_choice("cycle", mode, ["no", "quiet", "raise"])
    if not (source is None or callable(source) or isinstance(source, Iterable)):
        wrong_type("source", "a function or an iterable", source)
    if mode != "no" and (inspect.isgenerator(source) or not _is_iterated(source)):
        raise OptionError("cycle needs a collection or a generator function, which can start again")

    count = 1 if num_outputs is None else integer("num_outputs", num_outputs)
    node = ExternalNode(
        "external_source",
        outputs=count,
        name=name,
        needs_gpu=device == "gpu",
        source=source,
        gives_tuples=num_outputs is not None,
        gives_batches=not parallel if batch is None else bool(batch),
        takes_batch_info=bool(batch_info),
        cycle=mode,
        repeats_last=bool(repeat_last),
        layouts=for_each_output(layout, count),
        dtypes=for_each_output(dtype, count),
        ranks=for_each_output(ndim, count),
    )
    outputs = [DataNode(value, device) for value in node.values()]
    return outputs if node.gives_tuples else outputs[0]


def _is_iterated(source: Any) -> bool:
    return isinstance(source, Iterable) or inspect.isgeneratorfunction(source)


def _takes_argument(function: Any) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(own.kind <= own.POSITIONAL_OR_KEYWORD for own in parameters)


class Feed:
    """The state of one external source in one pipeline."""

    def __init__(self, node: ExternalNode, batch_size: int) -> None:
        self._node = node
        self._batch_size = batch_size
        self._items: Iterator[Any] | None = None
        self._fed: collections.deque[list[TensorListCPU]] = collections.deque()
        self._last: list[TensorListCPU] | None = None
        is_called = node.source is not None and not _is_iterated(node.source)
        # Such a source is told what is wanted, so a checkpoint can resume it.
        self.is_indexed = is_called and _takes_argument(node.source)

    @property
    def is_ready(self) -> bool:
        return self._node.source is not None or bool(self._fed)

    def put(self, samples: Any, layout: str | None) -> None:
        if self._node.source is not None:
            raise OptionError("this external_source has a source, and cannot be fed too")
        self._fed.append(self._checked([copied_batch(samples, layout or self._node.layouts[0])]))

    def take(self, info: BatchInfo) -> list[TensorListCPU]:
        """The batch of each output. Raises StopIteration at the end of an epoch."""
        node = self._node
        if node.source is None:
            if self._fed:
                self._last = self._fed.popleft()
            elif not (node.repeats_last and self._last):
                raise OptionError(f"no batch was fed to external_source {node.name or ''!r}")
            return self._last

        if node.gives_batches:
            columns = self._next(info if node.takes_batch_info else info.iteration)
        else:
            samples = []
            for row in range(self._batch_size):
                index = info.iteration * self._batch_size + row
                outputs = self._next(SampleInfo(index, row, info.iteration, info.epoch_idx))
                samples.append(list(map(host_copy, outputs)))
            columns = list(zip(*samples, strict=True))
        return self._checked(list(map(copied_batch, columns, node.layouts)))

    def _next(self, request: Any) -> list[Any]:
        """What the source gives next, for each output."""
        node = self._node
        if _is_iterated(node.source):
            item = self._next_item()
        else:
            item = node.source(request) if self.is_indexed else node.source()
        outputs = list(item) if node.gives_tuples else [item]
        if len(outputs) != node.outputs:
            raise OptionError(f"the source gave {len(outputs)} outputs, not {node.outputs}")
        return outputs

    def _next_item(self) -> Any:
        source, is_fresh = self._node.source, self._items is None
        if self._items is None:
            self._items = iter(source if isinstance(source, Iterable) else source())
        try:
            return next(self._items)
        except StopIteration:
            if self._node.cycle != "no":
                self._items = None
            if self._node.cycle != "quiet" or is_fresh:
                raise
        return self._next_item()

    def _checked(self, batches: list[TensorListCPU]) -> list[TensorListCPU]:
        for batch, dtype, rank in zip(batches, self._node.dtypes, self._node.ranks, strict=True):
            if len(batch) > self._batch_size:
                raise DataError(f"a batch of {len(batch)} exceeds batch_size, {self._batch_size}")
            require_kind("external_source", batch, dtype, rank)
        return batches


def require_kind(what: str, batch: Any, dtype: Any, rank: int | None) -> None:
    if dtype is not None and name_of(dtype) not in ("NO_TYPE", batch.dtype.name):
        raise DataError(f"{what} is declared as {name_of(dtype)}, and has {batch.dtype.name}")
    if rank not in (None, -1, batch.ndim()):
        raise DataError(f"{what} is declared with {rank} axes, and has {batch.ndim()}")

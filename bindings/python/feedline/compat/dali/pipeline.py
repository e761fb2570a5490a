"""`Pipeline` and `pipeline_def`."""

from __future__ import annotations

import contextvars
import functools
import inspect
import secrets
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Self

from feedline._arguments import check_choice, checked_keywords, integer, wrong_type
from feedline._errors import OptionError
from feedline.compat.dali._batch_operators import for_each_output
from feedline.compat.dali._checkpoint import Checkpoint, describe_readers
from feedline.compat.dali._conditionals import Undefined
from feedline.compat.dali._execution import Execution, Place
from feedline.compat.dali._external import require_kind
from feedline.compat.dali._program import Program
from feedline.compat.dali._reader import OpenReader, check_hint, given_seed
from feedline.compat.dali._rewrite import do_not_convert, with_conditionals
from feedline.compat.dali.data_node import DataNode, as_node
from feedline.compat.dali.tensors import TensorList

__all__ = ["DataNode", "Pipeline", "do_not_convert", "pipeline_def"]

_current: contextvars.ContextVar[tuple[Pipeline, ...]] = contextvars.ContextVar("", default=())


class Pipeline:
    """A graph of operators, and the threads that run it. It takes DALI's arguments.

    Args:
        batch_size: The samples in a batch. An external source may give fewer.
        num_threads: By default, as many as the CPUs that this process may use.
        device_id: The GPU for outputs that lie on one. By default, the current one.
        seed: Decides every draw and shuffle that has no seed of its own. By default it is random.
        checkpoint: What `checkpoint()` returned, from which this pipeline goes on.
        output_dtype: With `output_ndim` and `output_layout`, what each output must be.

    The other arguments only tune DALI, and have no effect.
    """

    @checked_keywords
    def __init__(
        self,
        batch_size: int | None = None,
        num_threads: int | None = None,
        device_id: int | None = None,
        seed: int | None = None,
        exec_pipelined: bool = True,
        prefetch_queue_depth: int | Mapping[str, int] = 2,
        exec_async: bool = True,
        bytes_per_sample: int = 0,
        set_affinity: bool = False,
        max_streams: int | None = None,
        default_cuda_stream_priority: int | None = None,
        *,
        enable_memory_stats: bool = False,
        enable_checkpointing: bool = False,
        checkpoint: bytes | str | None = None,
        py_num_workers: int = 1,
        py_start_method: str = "fork",
        py_callback_pickler: Any = None,
        output_dtype: Any = None,
        output_ndim: Any = None,
        output_layout: Any = None,
        exec_dynamic: bool | None = None,
        experimental_exec_dynamic: bool | None = None,
    ) -> None:
        depth = prefetch_queue_depth
        hints = {
            "prefetch_queue_depth": list(depth.values()) if isinstance(depth, Mapping) else depth,
            "exec_pipelined": exec_pipelined,
            "exec_async": exec_async,
            "exec_dynamic": exec_dynamic or experimental_exec_dynamic,
            "bytes_per_sample": bytes_per_sample,
            "set_affinity": set_affinity,
            "max_streams": max_streams,
            "default_cuda_stream_priority": default_cuda_stream_priority,
            "enable_memory_stats": enable_memory_stats,
            "enable_checkpointing": enable_checkpointing,
            "py_num_workers": py_num_workers,
        }
        for name, hint in hints.items():
            check_hint(name, hint or 0)
        check_choice("py_start_method", py_start_method, ["fork", "spawn"])
        if not 1 <= integer("batch_size", batch_size) <= 2**20:
            raise OptionError(f"batch_size must be from 1 to 2**20, got {batch_size}")

        # These are for the program to read. A subclass may use their names for its own ends.
        self.batch_size = self.max_batch_size = integer("batch_size", batch_size)
        self.num_threads, self.device_id, self.seed = num_threads, device_id, seed
        self.prefetch_queue_depth = prefetch_queue_depth
        self.exec_pipelined, self.exec_async = exec_pipelined, exec_async
        self.exec_dynamic = exec_dynamic is not False
        self.is_restored_from_checkpoint = checkpoint is not None

        self._restored = None if checkpoint is None else Checkpoint.parse(checkpoint)
        chosen = self._restored.seed if self._restored else given_seed(seed)
        self._chosen_seed = secrets.randbits(63) if chosen is None else chosen
        self._rows = self.max_batch_size
        self._threads = None if num_threads in (None, -1) else integer("num_threads", num_threads)
        self._gpu_id = None if device_id in (None, -1) else integer("device_id", device_id)
        self._declared = (output_dtype, output_ndim, output_layout)
        self._output_nodes: list[DataNode] | None = None
        self._execution: Execution | None = None

    # Defining the graph.

    @staticmethod
    def current() -> Pipeline | None:
        """The pipeline that is being defined."""
        return _current.get()[-1] if _current.get() else None

    def __enter__(self) -> Self:
        _current.set((*_current.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _current.set(_current.get()[:-1])

    def define_graph(self) -> Any:
        """A subclass returns its outputs from this."""
        raise OptionError("the pipeline has no outputs: call set_outputs, or override define_graph")

    def set_outputs(self, *output_data_nodes: Any) -> None:
        if self._execution:
            raise OptionError("the pipeline has been built, and its outputs cannot change")
        given = list(output_data_nodes)
        if len(given) == 1 and isinstance(given[0], list | tuple):
            given = list(given[0])
        for output in given or [None]:
            if isinstance(output, Undefined):
                output.fail()
            if output is None or isinstance(output, Mapping):
                wrong_type("an output", "a node, a number or an array", output)
        self._output_nodes = list(map(as_node, given))

    def build(self, define_graph: Callable[[], Any] | None = None) -> None:
        """Checks the graph and opens its readers, unless one has `lazy_init`. `run` calls it."""
        if self._execution:
            return
        if self._output_nodes is None:
            with self:
                self.set_outputs((define_graph or self.define_graph)())
        program = Program(self._output_nodes or [], self._chosen_seed)
        place = self._restored.place if self._restored else Place()
        execution = Execution(program, self._rows, self._threads, self._gpu_id, place)
        if self._restored:
            self._restored.require_fit(self._rows, execution)
            if not all(feed.is_indexed for feed in execution.feeds.values()):
                warnings.warn(
                    "a checkpoint cannot resume an external source that takes no argument",
                    stacklevel=2,
                )
        if not any(reader.is_lazy for reader in program.readers):
            execution.stream()
        self._execution = execution

    def _built(self) -> Execution:
        if self._execution is None:
            self.build()
        assert self._execution
        return self._execution

    # Running it.

    def run(self, cuda_stream: Any = None, /, **pipeline_inputs: Any) -> tuple[TensorList, ...]:
        """The next batch of each output. Keywords feed the external sources of those names."""
        for name, batch in pipeline_inputs.items():
            self.feed_input(name, batch)
        is_fed = type(self).iter_setup is not Pipeline.iter_setup
        outputs = self._built().next(self.iter_setup, is_fed)
        if self._declared != (None, None, None):
            self._check_outputs(outputs)
        return outputs

    def _check_outputs(self, outputs: tuple[TensorList, ...]) -> None:
        declared = (for_each_output(own, len(outputs)) for own in self._declared)
        for number, (batch, dtype, rank, layout) in enumerate(zip(outputs, *declared, strict=True)):
            require_kind(f"output {number}", batch, dtype, rank)
            if layout not in (None, batch.layout()):
                raise OptionError(
                    f"output {number} has the layout {batch.layout()!r}, not {layout!r}"
                )

    def schedule_run(self) -> None:
        """Starts the threads, which from then on work ahead by themselves."""
        if stream := self._built().stream():
            stream.begin()

    def share_outputs(self, cuda_stream: Any = None) -> tuple[TensorList, ...]:
        return Pipeline.run(self)

    outputs = share_outputs

    def release_outputs(self) -> None:
        """Has no effect: a batch stays valid for as long as the program holds it."""

    def start_py_workers(self) -> None:
        """Has no effect: external sources run in this process."""

    def iter_setup(self) -> None:
        """A subclass may feed the next batch here, or end the epoch by raising StopIteration."""

    def feed_input(
        self,
        data_node: DataNode | str,
        data: Any,
        layout: str | None = None,
        cuda_stream: Any = None,
        use_copy_kernel: bool = False,
    ) -> None:
        """Queues a copy of a batch for an external source, which is given as a node or by name."""
        feeds = self._built().feeds
        if isinstance(data_node, str):
            named = {node.name: node for node in feeds if node.name}
            check_choice("external_source", data_node, named)
            feeds[named[data_node]].put(data, layout)
        elif data_node._value.node in feeds:
            feeds[data_node._value.node].put(data, layout)
        else:
            raise OptionError("that node is no external_source which the outputs depend on")

    def reset(self) -> None:
        """Starts the next epoch, after an external source has ended one."""
        self._built().reset()

    def empty(self) -> bool:
        return self._built().has_ended

    def close(self) -> None:
        """Ends the threads. Dropping the pipeline does the same."""
        if self._execution:
            self._execution.close()

    # Asking about it.

    @property
    def num_outputs(self) -> int:
        return len(self._built().program.outputs)

    def _reader_named(self, name: str) -> OpenReader:
        readers = self._named_readers()
        check_choice("reader", name, readers)
        return readers[name]

    def _named_readers(self) -> dict[str, OpenReader]:
        readers = enumerate(self._built().readers)
        return {own.node.name or f"__{own.node.op}_{number}": own for number, own in readers}

    def reader_meta(self, name: str | None = None) -> dict[str, Any]:
        """A reader's size and sharding, or without a name those of all readers by name."""
        if name is not None:
            return self._reader_named(name).meta()
        return {name: reader.meta() for name, reader in self._named_readers().items()}

    def epoch_size(self, name: str | None = None) -> Any:
        """Of all shards, with their padding."""
        if name is not None:
            return self.reader_meta(name)["epoch_size_padded"]
        return {name: self.epoch_size(name) for name in self.reader_meta()}

    def explain(self) -> str:
        """The plan behind the readers: what is read, and what is fused. DALI has no such method."""
        stream = self._built().stream()
        return stream.loader.explain() if stream else "no operator follows from a reader alone"

    def checkpoint(self, filename: Any = None) -> bytes:
        """Where the run stands, for `Pipeline(checkpoint=...)`. It also goes to `filename`."""
        serialized = self._checkpoint(None)
        if filename is not None:
            with open(filename, "wb") as file:  # noqa: PTH123
                file.write(serialized)
        return serialized

    def _checkpoint(self, iterator: dict[str, Any] | None) -> bytes:
        execution = self._built()
        readers = describe_readers(execution)
        return Checkpoint(
            self._chosen_seed, self._rows, execution.place, readers, iterator
        ).serialize()


def pipeline_def(
    fn: Callable[..., Any] | None = None, *, enable_conditionals: bool = False, **defaults: Any
) -> Any:
    """Turns a function that returns nodes into one that returns their `Pipeline`.

    The keywords of a call go to the function if it names them, and otherwise to the pipeline, where
    they beat the decorator's. With `enable_conditionals`, an `if` on a node is decided for each
    sample.
    """
    if fn is None:
        return functools.partial(pipeline_def, enable_conditionals=enable_conditionals, **defaults)

    @functools.wraps(fn)
    def make(*args: Any, **keywords: Any) -> Pipeline:
        own = inspect.signature(fn).parameters
        takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in own.values())
        known = [*inspect.signature(Pipeline).parameters, "enable_conditionals"]
        settings: dict[str, Any] = {"enable_conditionals": enable_conditionals, **defaults}
        for name in [name for name in keywords if name not in own]:
            if name in known or not takes_any:
                settings[name] = keywords.pop(name)
        define = with_conditionals(fn) if settings.pop("enable_conditionals") else fn
        with Pipeline(**settings) as pipeline:
            pipeline.set_outputs(define(*args, **keywords))
        return pipeline

    return make

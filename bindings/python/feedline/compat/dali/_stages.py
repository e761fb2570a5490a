"""Runs one stage of a program on a loader."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from feedline import _native
from feedline._batch import make_batch
from feedline._dataset import Dataset
from feedline._feature import Feature, native_schema, python_schema
from feedline._loader import Loader
from feedline._recipe import Recipe
from feedline.compat.dali._batch_operators import PadNode
from feedline.compat.dali._graph import Value
from feedline.compat.dali._program import Program, Stage
from feedline.compat.dali._reader import OpenReader
from feedline.compat.dali.tensors import TensorList, TensorListCPU, tensor_list

Columns = dict[Value, TensorList]

# An extent up to this, on which a batch's samples agree, is taken for that of a vector of
# arguments or of the channels. Operators need to know those in advance.
_LONGEST_FIXED = 16


class Batches:
    """A loader over a stage's plan. Its threads work from `begin` on."""

    def __init__(
        self,
        program: Program,
        stage: Stage,
        dataset: _native.Dataset,
        layouts: dict[str, str],
        **options: Any,
    ) -> None:
        self._fields = {value: program.field(value) for value in stage.outputs}
        self._layouts = layouts
        pad = {
            field: value.node.arguments.get("fill_value", 0)
            for value, field in self._fields.items()
            if isinstance(value.node, PadNode)
        }
        self.loader = Loader(Dataset(dataset, Recipe("")), pad=pad, distributed=False, **options)
        self._pass: Any = None
        self._early: Any = None

    def begin(self) -> None:
        if self._pass is None:
            self._pass = iter(self.loader)
            self._early = self.loader._native.poll(True)

    def take(self) -> Columns:
        self.begin()
        early, self._early = self._early, None
        batch = make_batch(early) if early else next(self._pass)
        columns = {}
        for value, field in self._fields.items():
            column, layout = batch[field], self._layouts[field]
            if isinstance(value.node, PadNode):
                column = value.node.trimmed(column, batch[f"{field}_shape"], layout)
            sources = functools.partial(_source, self.loader.dataset, field, batch.index)
            columns[value] = tensor_list(column, layout, sources)
        return columns


def _source(dataset: Dataset, field: str, index: Any, row: int) -> str:
    positions = index if isinstance(index, np.ndarray) else index.numpy()
    return dataset.select(field).source(int(positions[row]))


def _bind(
    program: Program, stage: Stage, schema: dict[str, Any], layouts: dict[str, str]
) -> _native.DaliGraph:
    outputs = list(map(program.field, stage.outputs))
    return _native.DaliGraph(schema, layouts, program.native_nodes(stage), outputs)


def _loader_device(program: Program, stage: Stage, dataset: _native.Dataset, gpu: str) -> str:
    """The GPU, if the stage makes outputs that the loader can stack there, and nothing else."""
    on_gpu = [output._value for output in program.outputs if output.device == "gpu"]
    if not on_gpu or len(program.stages) > 1:
        return "cpu"
    if any(isinstance(value.node, PadNode) for value in stage.outputs):
        return "cpu"
    schema = python_schema(dataset.schema())
    return "cpu" if any(None in schema[program.field(own)].shape for own in on_gpu) else gpu


def streaming_stage(
    program: Program, readers: list[OpenReader], batch_size: int, threads: int | None, gpu: str
) -> Batches:
    """The first stage, which reads the readers and never ends."""
    stage = program.stages[0]
    parts = []
    layouts: dict[str, str] = {}
    for reader in readers:
        fields = list(map(program.field, reader.node.values()))
        names = dict(zip(reader.dataset.schema, fields, strict=True))
        parts.append(reader.stream(batch_size).rename(names))
        layouts |= dict.fromkeys(fields, "") | {fields[0]: reader.node.source.layout}
    if len(parts) > 1:
        parts = [_native.zip(parts, "position", [], "error")]
    source = parts[0] if parts else _native.dali_in_memory({}, [], 0)

    graph = _bind(program, stage, native_schema(_forms(source)), layouts)
    dataset = graph.over(source)
    device = _loader_device(program, stage, dataset, gpu)
    options = {"batch_size": batch_size, "num_threads": threads, "device": device}
    return Batches(program, stage, dataset, graph.layouts(), **options)


def _forms(dataset: _native.Dataset) -> dict[str, Feature]:
    features = python_schema(dataset.schema()).items()
    return {name: Feature(feature.dtype, feature.shape) for name, feature in features}


def _form(batch: TensorListCPU) -> Feature:
    """What a batch's samples have in common, as far as later batches are likely to share it."""
    extents = [set(own) for own in zip(*batch.shape(), strict=True)]
    shape = [max(own) if len(own) == 1 and max(own) <= _LONGEST_FIXED else None for own in extents]
    return Feature(batch.at(0).dtype, shape)


def later_stage(
    program: Program, stage: Stage, threads: int | None
) -> Callable[[Columns, int, int], Batches]:
    """Gives a function that begins the work on a batch of so many rows, at such a position."""
    fields = list(map(program.field, stage.inputs))

    @functools.lru_cache(maxsize=16)
    def bound(forms: tuple[Feature, ...], layouts: tuple[str, ...]) -> _native.DaliGraph:
        schema = native_schema(dict(zip(fields, forms, strict=True)))
        return _bind(program, stage, schema, dict(zip(fields, layouts, strict=True)))

    def begin(columns: Columns, rows: int, first: int) -> Batches:
        inputs = [columns[value].as_cpu() for value in stage.inputs]
        forms = tuple(map(_form, inputs))
        graph = bound(forms, tuple(batch.layout() for batch in inputs))
        source = _native.dali_in_memory(
            native_schema(dict(zip(fields, forms, strict=True))),
            [list(map(batch.at, range(rows))) for batch in inputs],
            first,
        )
        dataset = graph.over(source).slice(first, first + rows, 1)
        options = {"batch_size": rows, "num_threads": threads}
        batches = Batches(program, stage, dataset, graph.layouts(), **options)
        batches.begin()
        return batches

    return begin

"""Lowers a graph onto Feedline's plans.

Whatever follows from readers alone is one plan, which one loader runs without end. An operator
that needs a whole batch ends a stage, and each later stage is a plan that runs on one batch.
"""

import collections
import dataclasses
import hashlib
from typing import Any

from feedline._errors import OptionError
from feedline.compat.dali._batch_operators import FunctionNode, PadNode
from feedline.compat.dali._external import ExternalNode
from feedline.compat.dali._graph import Node, Value, reachable, require_visible
from feedline.compat.dali._reader import ReaderNode
from feedline.compat.dali.data_node import DataNode

# Constants and draws depend on no data, so they are computed in each stage that needs them.
_ANY_STAGE = -1


@dataclasses.dataclass
class Stage:
    # These run first.
    functions: list[FunctionNode]
    # The plan, and what it reads and gives.
    nodes: list[Node]
    inputs: list[Value]
    outputs: list[Value]


class Program:
    """The nodes that a pipeline's outputs need, in stages."""

    def __init__(self, outputs: list[DataNode], seed: int) -> None:
        self.outputs = outputs
        results = [output._value for output in outputs]
        require_visible(results, ())
        self.nodes, _ = reachable(results)
        self.readers = [node for node in self.nodes if isinstance(node, ReaderNode)]
        self.externals = [node for node in self.nodes if isinstance(node, ExternalNode)]
        self.needs_gpu = any(node.needs_gpu for node in self.nodes) or any(
            output.device == "gpu" for output in outputs
        )
        names = collections.Counter(node.name for node in self.nodes if node.name)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise OptionError(f"two operators have the name {repeated[0]!r}")

        self._places = {node: place for place, node in enumerate(self.nodes)}
        drawing = [node for node in self.nodes if node.is_random]
        self.seeds = {
            node: _derived_seed(seed, place) if node.seed is None else node.seed
            for place, node in enumerate(drawing)
        }
        # The first stage that knows a batch's size.
        self._first = 1 if self.externals else 0
        self._levels: dict[Node, int] = {}
        for node in self.nodes:
            self._levels[node] = self._level_of(node)
        self.stages = self._cut(results)

    def field(self, value: Value) -> str:
        """The name of a value in the plans."""
        node = value.node
        stem = f"{node.op.rpartition('.')[2].strip('_')}{self._places[node]}"
        return stem if node.outputs == 1 else f"{stem}.{value.position}"

    def native_nodes(self, stage: Stage) -> list[dict[str, Any]]:
        return [node.as_native(self.field, self.seeds.get(node, 0)) for node in stage.nodes]

    def is_read_by_a_node(self, value: Value) -> bool:
        return any(value in node.reads() for node in self.nodes)

    def _level_of(self, node: Node) -> int:
        if isinstance(node, ReaderNode | ExternalNode):
            return 0 if isinstance(node, ReaderNode) else 1
        if isinstance(node, FunctionNode):
            return 1 + max([self._first, *(self._levels[own.node] for own in node.inputs)])
        usable = [self._levels[own.node] + isinstance(own.node, PadNode) for own in node.reads()]
        level = max([_ANY_STAGE, *usable])
        return self._first if isinstance(node, PadNode) and level == _ANY_STAGE else level

    def _maker(self, value: Value) -> int:
        level = self._levels[value.node]
        return self._first if level == _ANY_STAGE else level

    def _cut(self, results: list[Value]) -> list[Stage]:
        functions = [node for node in self.nodes if isinstance(node, FunctionNode)]
        wanted = [*results, *(value for node in functions for value in node.inputs)]
        stages: list[Stage] = []
        for level in reversed(range(max(map(self._maker, wanted)) + 1)):

            def is_given(value: Value, level: int = level) -> bool:
                if isinstance(value.node, ReaderNode | ExternalNode | FunctionNode):
                    return True
                # What a branch computes exists for some samples only, and cannot be handed on.
                return _ANY_STAGE < self._levels[value.node] < level and not value.node.branches

            outputs = [
                value
                for value in dict.fromkeys(wanted)
                if self._maker(value) == level and (level == 0 or not is_given(value))
            ]
            nodes, inputs = reachable(outputs, is_given)
            wanted += inputs
            own = [node for node in functions if self._levels[node] == level]
            stages.insert(0, Stage(own, nodes, inputs, outputs))
        return stages


def _derived_seed(seed: int, place: int) -> int:
    """Stored checkpoints depend on this."""
    return int.from_bytes(hashlib.sha256(f"{seed} {place}".encode()).digest()[:8], "little")

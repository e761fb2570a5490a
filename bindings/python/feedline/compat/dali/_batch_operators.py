"""The operators that need a whole batch. A graph is cut into stages at them."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline._arguments import integer, wrong_type
from feedline._errors import DataError, OptionError
from feedline.compat.dali._graph import Node, require_no_branch
from feedline.compat.dali.data_node import DataNode, as_node, native_node
from feedline.compat.dali.tensors import TensorList, TensorListCPU


def host_copy(sample: Any) -> NDArray[Any]:
    for to_host in ("as_cpu", "cpu"):
        if hasattr(sample, to_host):
            sample = getattr(sample, to_host)()
    array = np.asarray(sample)
    if array.dtype.kind not in "biuf":
        wrong_type("a sample", "an array of numbers", sample)
    return array.astype(array.dtype.newbyteorder("="), order="C")


def copied_batch(samples: Any, layout: str | None) -> TensorListCPU:
    """A copy of what a program gave, which may reuse its memory."""
    if isinstance(samples, TensorList):
        layout = layout or samples.layout()
    copies = list(map(host_copy, samples))
    kinds = {f"{copy.dtype} with {copy.ndim} axes" for copy in copies}
    if len(kinds) != 1:
        raise DataError(f"a batch needs samples of one kind, and has {sorted(kinds) or 'none'}")
    if layout and len(layout) != copies[0].ndim:
        raise OptionError(f"the layout {layout!r} does not fit {copies[0].ndim} axes")
    return TensorListCPU(copies, layout)


def for_each_output(value: Any, count: int) -> list[Any]:
    """A keyword that is given once for all outputs, or as a list for the first few."""
    if isinstance(value, list | tuple):
        return [*value, *[None] * count][:count]
    return [value] * count


class PadNode(Node):
    """`pad`, where it depends on the batch. The loader's collation does that part."""

    def batch_axes(self, rank: int, layout: str) -> list[int]:
        given = np.ravel(self.arguments.get("axes", [])).astype(int) % max(rank, 1)
        named = map(layout.index, self.arguments.get("axis_names", ""))
        axes = [*given, *named] or list(range(rank))
        least = np.broadcast_to(self.arguments.get("shape") or -1, len(axes))
        return [axis for axis, extent in zip(axes, least, strict=True) if extent < 0]

    def trimmed(self, padded: NDArray[Any], shapes: NDArray[np.int64], layout: str) -> Any:
        """Takes back what the loader added on the other axes."""
        axes = self.batch_axes(padded.ndim - 1, layout)
        shapes[:, axes] = np.array(padded.shape[1:])[axes]
        if (shapes == padded.shape[1:]).all():
            return padded
        return [
            np.ascontiguousarray(sample[tuple(map(slice, shape))])
            for sample, shape in zip(padded, shapes, strict=True)
        ]


def pad_node(inputs: list[DataNode], keywords: dict[str, Any]) -> Node:
    node = native_node("pad", inputs, keywords)
    least = np.ravel(node.arguments.get("shape", []))
    if least.size > 0 and (least >= 0).all():
        return node
    require_no_branch("pad")
    return native_node("pad", inputs, keywords, PadNode)


@dataclasses.dataclass(eq=False, kw_only=True)
class FunctionNode(Node):
    function: Callable[..., Any]
    takes_batches: bool
    layouts: list[str | None]

    def run(self, inputs: list[TensorList], rows: int) -> list[TensorListCPU]:
        columns = [[np.array(sample) for sample in batch.as_cpu()] for batch in inputs]
        if self.takes_batches:
            results = self._outputs(self.function(*columns))
        else:
            each = (self.function(*(column[row] for column in columns)) for row in range(rows))
            copies = [list(map(host_copy, self._outputs(own))) for own in each]
            results = list(zip(*copies, strict=True))
        return [copied_batch(*pair) for pair in zip(results, self.layouts, strict=True)]

    def _outputs(self, result: Any) -> list[Any]:
        results = list(result) if isinstance(result, tuple) else [result]
        if len(results) != self.outputs:
            raise OptionError(f"the function gave {len(results)} outputs, not {self.outputs}")
        return results


def function_node(
    inputs: list[DataNode],
    function: Callable[..., Any],
    num_outputs: int = 1,
    batch_processing: bool = False,
    output_layouts: Any = None,
) -> Node:
    """Calls a Python function for each sample or batch, on the thread that runs the pipeline."""
    require_no_branch("python_function")
    if integer("num_outputs", num_outputs) < 1:
        raise OptionError("num_outputs must be at least 1")
    return FunctionNode(
        "python_function",
        [as_node(own)._value for own in inputs],
        outputs=num_outputs,
        function=function,
        takes_batches=bool(batch_processing),
        layouts=for_each_output(output_layouts, num_outputs),
    )

"""The iterators of `nvidia.dali.plugin.pytorch`."""

from typing import Any

import numpy as np
import torch

from feedline._errors import OptionError
from feedline.compat.dali._enums import numpy_name
from feedline.compat.dali.pipeline import Pipeline
from feedline.compat.dali.plugin.base_iterator import (
    LastBatchPolicy,
    _DaliBaseIterator,
    named_outputs,
)
from feedline.compat.dali.tensors import TensorCPU, TensorList
from feedline.compat.dali.types import DALIDataType

__all__ = [
    "DALIClassificationIterator",
    "DALIGenericIterator",
    "LastBatchPolicy",
    "feed_ndarray",
    "to_torch_type",
]

to_torch_type = {
    dtype: getattr(torch, numpy_name(dtype))
    for dtype in DALIDataType
    if 0 <= int(dtype) <= int(DALIDataType.BOOL) and hasattr(torch, numpy_name(dtype))
}


def _shared(tensor: Any) -> Any:
    """No copy is needed: the pipeline never writes to a batch that the program still holds."""
    if isinstance(tensor, TensorList):
        tensor = tensor.as_tensor()
    return (
        torch.from_numpy(np.asarray(tensor))
        if isinstance(tensor, TensorCPU)
        else torch.from_dlpack(tensor)
    )


def feed_ndarray(dali_tensor: Any, arr: Any, cuda_stream: Any = None) -> Any:
    """Copies a Tensor or a TensorList into a torch tensor, on torch's current stream."""
    source = _shared(dali_tensor)
    if (source.dtype, source.shape) != (arr.dtype, arr.shape):
        raise OptionError(
            f"cannot copy {source.dtype} {tuple(source.shape)} into {arr.dtype} {tuple(arr.shape)}"
        )
    return arr.copy_(source)


class DALIGenericIterator(_DaliBaseIterator):
    """Each step is a list with a dict of tensors for each pipeline, keyed by `output_map`."""

    def __init__(
        self,
        pipelines: Pipeline | list[Pipeline],
        output_map: list[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        self.output_map = list(output_map)
        super().__init__(
            pipelines,
            size,
            reader_name,
            auto_reset,
            fill_last_batch,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )

    def __next__(self) -> Any:
        return [
            {
                name: _shared(own)[:rows]
                for name, own in named_outputs(self.output_map, outputs).items()
            }
            for outputs, rows in self._next_outputs()
        ]


class DALIClassificationIterator(DALIGenericIterator):
    """The same for two outputs, with the keys "data" and "label"."""

    def __init__(self, pipelines: Pipeline | list[Pipeline], *args: Any, **keywords: Any) -> None:
        super().__init__(pipelines, ["data", "label"], *args, **keywords)

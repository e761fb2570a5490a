"""Any object as the fields of a sample. The elements of its arrays are not pickled."""

import io
import pickle
from typing import Any

import numpy as np
import torch


def _has_plain_elements(value: Any) -> bool:
    kind = type(value)
    if kind is not torch.Tensor and not kind.__module__.startswith("torchvision.tv_tensors"):
        return False
    return (
        isinstance(value, torch.Tensor)
        and (value.device.type, value.layout) == ("cpu", torch.strided)
        and not (value.requires_grad or value.is_quantized or value.is_nested)
        and value.numel() > 0
    )


def _tensor(elements: Any, dtype: Any, shape: Any, kind: type, attributes: dict[str, Any]) -> Any:
    tensor = torch.frombuffer(elements, dtype=dtype).view(shape)
    if kind is not torch.Tensor:
        tensor = tensor.as_subclass(kind)
    vars(tensor).update(attributes)
    return tensor


class _Pickler(pickle.Pickler):
    """NumPy's arrays hand out their buffers by themselves. This has torch's do so too."""

    def reducer_override(self, value: Any) -> Any:
        if not _has_plain_elements(value):
            return NotImplemented
        dense = value.as_subclass(torch.Tensor).resolve_conj().resolve_neg().contiguous()
        flat = dense.as_strided([dense.numel()], [1])
        elements = pickle.PickleBuffer(flat.view(torch.uint8).numpy())
        return _tensor, (elements, value.dtype, tuple(value.shape), type(value), vars(value))


def pack(value: Any) -> dict[str, Any]:
    stream = io.BytesIO()
    buffers: list[pickle.PickleBuffer] = []
    _Pickler(stream, 5, buffer_callback=buffers.append).dump(value)
    parts = [stream.getbuffer(), *(buffer.raw() for buffer in buffers)]
    return {str(number): np.frombuffer(part, np.uint8) for number, part in enumerate(parts)}


def unpack(values: dict[str, Any]) -> Any:
    stream, *buffers = values.values()
    return pickle.loads(stream, buffers=buffers)

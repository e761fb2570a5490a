"""Batches, and the array types that they hold."""

import functools
import sys
from collections.abc import Callable
from typing import Any, Self, cast

import numpy as np

from feedline._arguments import check_choice, wrong_type
from feedline._device import DeviceArray, upload
from feedline._errors import OptionError


class Batch(dict[str, Any]):
    """A dict from field to array. A field of variable shape is a list, and text a list of `str`.

    Attributes:
        index: int64: the sample in each row.
        valid: bool: false for filler rows, and where another sample replaces a bad one.
    """

    index: Any = None
    valid: Any = None

    def copy(self) -> Self:
        twin = type(self)(self)
        twin.index, twin.valid = self.index, self.valid
        return twin

    def to(self, device: Any, non_blocking: bool = False) -> Self:
        """The batch on a device, with `index` and `valid`. Text, JSON and None stay as they are.

        Args:
            device: For torch's tensors, what their `to` takes. For JAX's arrays, a device, a
                sharding or a name such as "cuda:0". NumPy's arrays move for such a name, and become
                `fl.DeviceArray`s.
            non_blocking: As in torch.
        """
        if isinstance(device, type | np.dtype) or type(device).__name__ == "dtype":
            wrong_type("the device", "a device", device)
        move = functools.partial(_moved, device=device, non_blocking=non_blocking)
        twin = type(self)({name: _each_array(move, value) for name, value in self.items()})
        twin.index, twin.valid = _each_array(move, self.index), _each_array(move, self.valid)
        return twin

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}: {_summary(value)}" for name, value in self.items())
        return f"<feedline.Batch {fields}>"


def _each_array(change: Callable[[Any], Any], value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_each_array(change, item) for item in value)
    return change(value) if hasattr(value, "__dlpack__") else value


def _moved(array: Any, device: Any, non_blocking: bool) -> Any:
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    if torch and isinstance(array, torch.Tensor):
        return array.to(device, non_blocking=non_blocking)
    if jax and isinstance(array, jax.Array) and isinstance(device, str):
        platform, _, number = device.partition(":")
        device = jax.local_devices(backend=platform)[int(number or 0)]
    if jax and isinstance(device, jax.Device | jax.sharding.Sharding):
        return jax.device_put(array.numpy() if isinstance(array, DeviceArray) else array, device)
    # Trainers move every batch to a torch device, and expect only its tensors to change.
    if not isinstance(device, str):
        return array
    if isinstance(array, DeviceArray):
        if array.device == device or device == "cuda":
            return array
        array = array.numpy()
    if device == "cpu":
        return array
    return upload(array if isinstance(array, np.ndarray) else np.from_dlpack(array), device)


def _summary(value: Any) -> str:
    if isinstance(value, list):
        return f"list of {len(value)}"
    if hasattr(value, "dtype"):
        return f"{value.dtype} {tuple(value.shape)}"
    return type(value).__name__


def importer(output: str) -> Callable[[Any], Any] | None:
    """The function that turns a DLPack array into one of `output`, if one is needed."""
    check_choice("output", output, ["numpy", "torch", "jax", "dlpack"])
    if output == "torch":
        import torch

        return cast(Callable[[Any], Any], torch.from_dlpack)
    if output == "jax":
        from feedline import _jax

        return _jax.adopt
    return None


def register_with_frameworks() -> None:
    """Makes a batch a tree for JAX, if that is in use."""
    if "jax" in sys.modules:
        importer("jax")


def _is_on_gpu(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(isinstance(item, DeviceArray) for item in value)
    return isinstance(value, DeviceArray)


def make_batch(parts: tuple[dict[str, Any], Any, Any], output: str = "numpy") -> Batch:
    adopt = importer(output)

    def convert(name: str, value: Any) -> Any:
        try:
            return _each_array(adopt, value) if adopt else value
        except OptionError as error:
            raise OptionError(f"field {name!r}: {error}") from None

    fields, index, valid = parts
    if adopt is not None:
        # JAX would tie these to the CPU, and a step could not take them beside the fields.
        if output == "jax" and any(map(_is_on_gpu, fields.values())):
            index, valid = np.from_dlpack(index), np.from_dlpack(valid)
        else:
            index, valid = convert("index", index), convert("valid", valid)
        fields = {name: convert(name, value) for name, value in fields.items()}
    batch = Batch(fields)
    batch.index, batch.valid = index, valid
    return batch

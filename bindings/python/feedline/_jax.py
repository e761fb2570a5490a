"""Hands arrays and batches to JAX."""

import functools
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jax import numpy as jnp
from numpy.typing import NDArray

from feedline._batch import Batch
from feedline._device import DeviceArray
from feedline._errors import OptionError

# Bounds the memory that a loop holds when it runs ahead of its GPU.
_copies_under_way = threading.BoundedSemaphore(16)


def _flatten(batch: Batch) -> tuple[list[tuple[Any, Any]], tuple[str, ...]]:
    """`index` and `valid` are leaves, so that they move with the fields and cause no new trace."""
    keys = jax.tree_util
    # Sorted, as JAX sorts a dict's, so that equal fields make equal trees.
    names = tuple(sorted(batch))
    fields = [(keys.DictKey(name), batch[name]) for name in names]
    marks = [(keys.GetAttrKey("index"), batch.index), (keys.GetAttrKey("valid"), batch.valid)]
    return fields + marks, names


def _unflatten(names: tuple[str, ...], children: Any) -> Batch:
    *fields, index, valid = children
    batch = Batch(zip(names, fields, strict=True))
    batch.index, batch.valid = index, valid
    return batch


jax.tree_util.register_pytree_with_keys(Batch, _flatten, _unflatten)


def adopt(array: Any) -> Any:
    if isinstance(array, DeviceArray):
        # Once it is imported, a look at its values would wait for JAX's stream.
        if (dtype := jax.dtypes.canonicalize_dtype(array.dtype)) != array.dtype:
            _check_narrowing(array.numpy(), dtype)
        return _copied(jax.dlpack.from_dlpack(array), array)
    imported = jax.dlpack.from_dlpack(array)
    if imported.dtype in (np.int32, np.uint32, np.float32):
        _check_narrowing(np.from_dlpack(array), imported.dtype)
    return imported


def _check_narrowing(values: NDArray[Any], dtype: np.dtype[Any]) -> None:
    """JAX makes 64-bit types 32-bit. Floats may round, but no value may leave its type's range."""
    if values.dtype == dtype or dtype.kind == "c":
        return
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    outside = values[np.isfinite(values) & ((values < limits.min) | (values > limits.max))]
    if outside.size > 0:
        raise OptionError(
            f"JAX would narrow {values.dtype} to {dtype}, which cannot hold {outside[0]}: "
            "call jax.config.update('jax_enable_x64', True), or leave the field out"
        )


def _copied(imported: Any, source: DeviceArray) -> Any:
    """A copy that XLA owns. `source` lives until it has been made.

    On a GPU, XLA lets go of an input as soon as a computation is queued, and the stream that it
    names on importing is not the one that computes. So nothing else keeps the memory from reuse.
    """
    copy, done = _copy_with_signal(imported)
    _copies_under_way.acquire()
    _waiter().submit(_hold, done, source)
    return copy


def _copy_and_signal(array: Any) -> tuple[Any, Any]:
    """The signal is ready with the copy, which itself may be donated and so deleted."""
    return jnp.copy(array), jnp.zeros((), bool)


_copy_with_signal = jax.jit(_copy_and_signal)


@functools.cache
def _waiter() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "feedline-jax")


def _hold(done: Any, source: DeviceArray) -> None:
    try:
        done.block_until_ready()
    finally:
        _copies_under_way.release()

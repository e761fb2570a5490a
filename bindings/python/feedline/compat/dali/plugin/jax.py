"""The iterator of `nvidia.dali.plugin.jax`."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from feedline._batch import importer
from feedline._errors import OptionError
from feedline.compat.dali.pipeline import Pipeline, pipeline_def
from feedline.compat.dali.plugin.base_iterator import (
    LastBatchPolicy,
    _DaliBaseIterator,
    named_outputs,
)

__all__ = ["DALIGenericIterator", "data_iterator"]


class DALIGenericIterator(_DaliBaseIterator):
    """Each step is a dict of arrays, keyed by `output_map`.

    With `sharding`, the pipelines' batches are the shards of one array. Otherwise several
    pipelines, or `pmap_compatible`, give a leading axis for the devices.
    """

    def __init__(
        self,
        pipelines: Pipeline | list[Pipeline],
        output_map: list[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
        sharding: Any = None,
        pmap_compatible: bool | None = None,
    ) -> None:
        if last_batch_policy == LastBatchPolicy.PARTIAL:
            raise OptionError("as in DALI, JAX's iterator has no LastBatchPolicy.PARTIAL")
        self.output_map = list(output_map)
        self._sharding = sharding
        self._has_device_axis = bool(pmap_compatible)
        self._adopt: Any = importer("jax")
        super().__init__(
            pipelines,
            size,
            reader_name,
            auto_reset,
            None,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )

    def __next__(self) -> Any:
        batches = [named_outputs(self.output_map, outputs) for outputs, _ in self._next_outputs()]
        return {
            name: self._joined([self._adopt(batch[name].as_tensor()._array) for batch in batches])
            for name in self.output_map
        }

    def _joined(self, shards: list[Any]) -> Any:
        sharding = self._sharding
        if sharding is None:
            if len(shards) == 1 and not self._has_device_axis:
                return shards[0]
            if len(shards) > jax.local_device_count():
                return jax.numpy.stack(shards)
            shards = [shard[None] for shard in shards]
            mesh = jax.sharding.Mesh(np.array(jax.local_devices()[: len(shards)]), ("devices",))
            sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("devices"))
        shape = (len(shards[0]) * len(sharding.device_set), *shards[0].shape[1:])
        devices = [device for _, device in _local_shards(sharding, shape)]
        if len(devices) != len(shards):
            raise OptionError(
                f"the sharding has {len(devices)} devices here, for {len(shards)} pipelines"
            )
        placed = list(map(jax.device_put, shards, devices))
        return jax.make_array_from_single_device_arrays(shape, sharding, placed)


def _local_shards(sharding: Any, shape: tuple[int, ...]) -> list[tuple[int, Any]]:
    """The first row and the device of each of this process's shards, in the order of the rows."""
    parts = sharding.addressable_devices_indices_map(shape).items()
    return sorted(
        ((index[0].start or 0, device) for device, index in parts), key=lambda own: own[0]
    )


def _shards(sharding: Any, devices: Any) -> tuple[int, list[tuple[int, Any]]]:
    """The number of all shards, and the number and the device of each that this process reads."""
    if sharding is not None:
        count = len(sharding.device_set)
        return count, _local_shards(sharding, (count,) + (1,) * (len(sharding.spec) - 1))
    numbered = enumerate(devices)
    return len(devices), [own for own in numbered if own[1].process_index == jax.process_index()]


def data_iterator(
    pipeline_fn: Callable[..., Any] | None = None, *, devices: Any = None, **options: Any
) -> Any:
    """Turns a function that returns nodes into one that returns their `DALIGenericIterator`.

    With `sharding` or `devices` there is a pipeline for each device. `batch_size` then counts all
    of them, and the function is given `num_shards` and `shard_id`.
    """
    if pipeline_fn is None:
        return functools.partial(data_iterator, devices=devices, **options)
    sharding = options.get("sharding")
    if sharding is not None and devices is not None:
        raise OptionError("give sharding or devices, not both")

    options.setdefault("pmap_compatible", devices is not None)

    @functools.wraps(pipeline_fn)
    def make(*args: Any, checkpoints: Any = None, **keywords: Any) -> DALIGenericIterator:
        each: list[dict[str, Any]] = [{}]
        if sharding is not None or devices is not None:
            count, own = _shards(sharding, devices)
            if keywords.get("batch_size", 0) % count != 0:
                raise OptionError(f"batch_size must be a multiple of the {count} devices")
            keywords |= {"batch_size": keywords.get("batch_size", 0) // count, "num_shards": count}
            each = [
                {"shard_id": shard, "device_id": device.local_hardware_id} for shard, device in own
            ]
        pipelines = [
            pipeline_def(pipeline_fn)(*args, checkpoint=checkpoint, **keywords | own_keywords)
            for own_keywords, checkpoint in zip(
                each, checkpoints or [None] * len(each), strict=True
            )
        ]
        return DALIGenericIterator(pipelines, **options)

    return make

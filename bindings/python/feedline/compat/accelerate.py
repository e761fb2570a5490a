"""Loaders under Hugging Face's Accelerate."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from feedline._arguments import wrong_type
from feedline._batch import Batch
from feedline._collation import kept_rows, on_host
from feedline._errors import OptionError
from feedline._loader import Loader
from feedline.compat._gathering import gather_rows

__all__ = ["PreparedLoader", "prepare"]


class PreparedLoader(Loader):
    """A loader that an `Accelerator` knows. `prepare` makes one."""

    def __init__(self, accelerator: Any, dataset: Any, **options: Any) -> None:
        config = getattr(accelerator, "parallelism_config", None)
        if config is not None and config.non_data_parallel_size > 1:
            raise OptionError(
                "with tensor or context parallelism several processes read the same batches: "
                "use an fl.Loader with the rank= and world_size= of the data-parallel group"
            )
        ranks = accelerator.num_processes
        if accelerator.split_batches:
            if (options.get("batch_size") or 1) % ranks:
                raise OptionError(f"split_batches needs a batch_size that {ranks} ranks divide")
            options["batch_size"] = options.get("batch_size") and options["batch_size"] // ranks
        options |= {"rank": accelerator.process_index, "world_size": ranks, "distributed": False}
        options["output"] = "torch"
        super().__init__(dataset, **options)
        self._accelerator = accelerator
        # For each row that was last handed out.
        self._valid = np.zeros(0, bool)
        for method in (_gather_for_metrics, _skip_first_batches):
            setattr(accelerator, method.__name__[1:], functools.partial(method, accelerator))

    def __iter__(self) -> Iterator[Any]:
        return _ActivePass(self, super().__iter__())

    def _finish(self, batch: Batch) -> Any:
        valid = np.atleast_1d(on_host(batch.valid))
        self._valid = valid[kept_rows(valid)] if self._finisher else valid
        result = super()._finish(batch)
        if not self._accelerator.device_placement:
            return result
        from accelerate.utils import send_to_device

        return send_to_device(result, self._accelerator.device, self._accelerator.non_blocking)

    def _gather(self, data: Any, as_objects: bool = False) -> Any:
        is_interleaved = self.batch_sampler is None
        full = self.batch_size or 0
        return gather_rows(self._accelerator, data, self._valid, full, is_interleaved, as_objects)


class _ActivePass(Iterator[Any]):
    """While it runs, it is what the accelerator calls its active dataloader."""

    end_of_dataloader = False
    # Accelerate would cut the gathered rows to this number.
    remainder = -1

    def __init__(self, loader: PreparedLoader, batches: Iterator[Any]) -> None:
        self.loader = loader
        self._batches = batches
        self._state = loader._accelerator.gradient_state
        self._state._add_dataloader(self)

    def __next__(self) -> Any:
        try:
            batch = next(self._batches)
        except StopIteration:
            self._state._remove_dataloader(self)
            raise
        self.end_of_dataloader = self.loader.step >= len(self.loader)
        return batch

    def __del__(self) -> None:
        if self._state.initialized:
            self._state._remove_dataloader(self)


def _gather_for_metrics(accelerator: Any, input_data: Any, use_gather_object: bool = False) -> Any:
    active = accelerator.gradient_state.active_dataloader
    if isinstance(active, _ActivePass):
        return active.loader._gather(input_data, use_gather_object)
    return type(accelerator).gather_for_metrics(accelerator, input_data, use_gather_object)


def _skip_first_batches(accelerator: Any, dataloader: Any, num_batches: int = 0) -> Any:
    if not isinstance(dataloader, Loader):
        return type(accelerator).skip_first_batches(accelerator, dataloader, num_batches)
    dataloader.set_epoch(dataloader.epoch, num_batches)
    return dataloader


def prepare(accelerator: Any, loader: Loader) -> PreparedLoader:
    """What `accelerator.prepare` does for torch's DataLoader. Use the result in place of `loader`.

    It reads this rank's share, as torch tensors on the accelerator's device. `save_state` and
    `load_state` include its position. The accelerator's `gather_for_metrics` counts each of its
    samples once, and `skip_first_batches` skips without reading.
    """
    if not isinstance(loader, Loader):
        wrong_type("loader", "an fl.Loader", loader)
    if isinstance(loader, PreparedLoader):
        return loader
    prepared = PreparedLoader(accelerator, **loader._arguments)
    prepared.load_state_dict(loader.state_dict())
    accelerator.register_for_checkpointing(prepared)
    return prepared

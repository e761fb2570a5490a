"""What a loader needs to know of the training frameworks around it. It imports none of them."""

from __future__ import annotations

import functools
import sys
from types import FrameType
from typing import TYPE_CHECKING, NamedTuple

from feedline._errors import OptionError

if TYPE_CHECKING:
    from feedline._loader import Loader


class ProcessGroup(NamedTuple):
    framework: str
    rank: int
    size: int


def process_group() -> ProcessGroup | None:
    """That of torch.distributed or JAX, if one of them has been initialised."""
    torch = sys.modules.get("torch.distributed")
    if torch and torch.is_available() and torch.is_initialized():
        return ProcessGroup("torch.distributed", torch.get_rank(), torch.get_world_size())
    jax = sys.modules.get("jax")
    if jax and _jax_has_started() and jax.process_count() > 1:
        return ProcessGroup("JAX", jax.process_index(), jax.process_count())
    return None


def check_ranks(distributed: bool | None, rank: int, size: int) -> None:
    """For a loader that starts. The process group may have been made after it."""
    group = process_group() if distributed is None or distributed else None
    if group is None or group.size == 1:
        return
    if distributed is None:
        raise OptionError(
            f"{group.framework} runs {group.size} processes, and each would read the same "
            "batches: give the loader distributed=True to share the data out, or "
            "distributed=False to read all of it in each"
        )
    if (rank, size) != (group.rank, group.size):
        raise OptionError(
            f"this loader is rank {rank} of {size}, but {group.framework} has since made this "
            f"process rank {group.rank} of {group.size}: make the loader after initialising it"
        )


def _jax_has_started() -> bool:
    """Counting its processes would start it, after which it refuses `distributed.initialize`."""
    # On a TPU pod the backend finds the other hosts by itself.
    checks = {
        "jax.distributed": "is_initialized",
        "jax._src.xla_bridge": "backends_are_initialized",
    }
    return any(getattr(sys.modules.get(module), name, bool)() for module, name in checks.items())


class EpochSampler:
    """A loader's `sampler`, through which trainers announce the epoch."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self.data_source = loader.dataset

    def set_epoch(self, epoch: int, step: int | None = None) -> None:
        """The same as the loader's."""
        _load_lightning_states(sys._getframe().f_back)
        self._loader.set_epoch(epoch, step)


def epoch_sampler(loader: Loader, is_sequential: bool) -> EpochSampler:
    """Lightning's `overfit_batches` takes a loader only if its sampler is a `SequentialSampler`."""
    data = sys.modules.get("torch.utils.data")
    if data and is_sequential:
        return _sampler_class(data.SequentialSampler)(loader)
    return EpochSampler(loader)


@functools.cache
def _sampler_class(base: type) -> type[EpochSampler]:
    return type(EpochSampler.__name__, (EpochSampler, base), {"__module__": __name__})


def _load_lightning_states(caller: FrameType | None) -> None:
    """Has Lightning's fit loop, if that is announcing the epoch, load the states that it holds.

    `estimated_stepping_batches` makes it set its loaders up before it reads the checkpoint. It then
    never hands them their states, and an epoch that was left in its middle would start again. It
    has no hook for a loader, so the loop is found two calls up the stack.
    """
    if caller and caller.f_code.co_name == "_set_sampler_epoch" and caller.f_back:
        loop = caller.f_back.f_locals.get("self")
        if load := getattr(loop, "_load_combined_loader_states", None):
            load()

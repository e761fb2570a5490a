"""A DataLoader's order, and what it takes to draw that again."""

import contextlib
import copy
import zlib
from typing import Any

import numpy as np
import torch

from feedline._draws import global_states, set_global_states


def _samplers(loader: Any) -> list[Any]:
    found = [loader.sampler, loader.batch_sampler, getattr(loader.batch_sampler, "sampler", None)]
    return list({id(one): one for one in found if one is not None}.values())


def _generators(loader: Any) -> list[Any]:
    found = [getattr(owner, "generator", None) for owner in [loader, *_samplers(loader)]]
    return [generator for generator in found if isinstance(generator, torch.Generator)]


def sampler_states(loader: Any, with_globals: bool) -> dict[str, Any]:
    """All that the next epoch's order may depend on."""
    return {
        "generators": [generator.get_state().tolist() for generator in _generators(loader)],
        "samplers": [_state_of(sampler) for sampler in _samplers(loader)],
        "globals": global_states() if with_globals else None,
    }


def _state_of(sampler: Any) -> dict[str, Any]:
    state = {}
    if hasattr(sampler, "state_dict") and hasattr(sampler, "load_state_dict"):
        state["state"] = copy.deepcopy(sampler.state_dict())
    if hasattr(sampler, "set_epoch") and isinstance(getattr(sampler, "epoch", None), int):
        state["epoch"] = sampler.epoch
    return state


def set_sampler_states(loader: Any, states: dict[str, Any], with_epoch: bool) -> None:
    for generator, state in zip(_generators(loader), states["generators"], strict=False):
        generator.set_state(torch.tensor(state, dtype=torch.uint8, device="cpu"))
    for sampler, state in zip(_samplers(loader), states["samplers"], strict=False):
        if "state" in state:
            sampler.load_state_dict(copy.deepcopy(state["state"]))
        if "epoch" in state and with_epoch:
            sampler.set_epoch(state["epoch"])
    if states["globals"] is not None:
        set_global_states(states["globals"])


def with_keys(checksum: int, keys: Any) -> int:
    """A running checksum of the batches' indices. Keys of other kinds are left out."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        return zlib.crc32(np.asarray(keys, np.int64).tobytes(), checksum)
    return checksum


def rank_of(loader: Any) -> int:
    ranks = [getattr(sampler, "rank", None) for sampler in _samplers(loader)]
    in_group = torch.distributed.is_available() and torch.distributed.is_initialized()
    known = torch.distributed.get_rank() if in_group else 0
    return next((rank for rank in ranks if isinstance(rank, int)), known)

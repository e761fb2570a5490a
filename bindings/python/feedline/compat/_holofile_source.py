"""Holoflow's source of .holo frames."""

import json
import threading
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline import _native
from feedline._values import plain

Settings = str | Mapping[str, Any]


def _as_json(settings: Settings) -> str:
    return settings if isinstance(settings, str) else json.dumps(plain("settings", settings))


class HolofileSource(Iterator[NDArray[Any]]):
    """An endless iterator of (batch_size, height, width) arrays.

    Args:
        settings: JSON or a dict, with `path`, `load_kind` ("Live", "CPUCached" or "GPUCached"),
            `start_frame`, `end_frame`, `batch_size`, and perhaps `max_fps` and `keep_cursor`.
            A broken rule, or a file that is not valid, is a ValueError.
    """

    def __init__(self, settings: Settings) -> None:
        self._native = _native.HolofileSource(_as_json(settings))
        self._lock = threading.RLock()

    @property
    def shape(self) -> tuple[int, ...]:
        """At a depth other than 8, 16 or 32 bits, the last axis counts a row's bytes."""
        with self._lock:
            return tuple(self._native.shape())

    @property
    def dtype(self) -> np.dtype[Any]:
        with self._lock:
            return np.dtype(self._native.dtype())

    def next(self) -> NDArray[Any]:
        with self._lock:
            return self._native.next()

    __next__ = next

    def update(self, settings: Settings) -> None:
        """Keeps the cache and the cursor where it can. Changes nothing if it raises."""
        with self._lock:
            self._native.update(_as_json(settings))

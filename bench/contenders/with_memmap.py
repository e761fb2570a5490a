"""Patches copied from NumPy's memmaps, on threads, which the copy lets run side by side."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from array_settings import PATCH, PATCH_BATCH, Box, patch_batches
from contenders import RunEpoch
from settings import Settings

VERSION = np.__version__


def make_epoch(settings: Settings) -> RunEpoch:
    volumes = [np.asarray(np.load(path, mmap_mode="r")) for path in settings.files()]
    # Used over and over, so that no page is ever faulted in.
    batches = np.ones((2 * settings.threads, PATCH_BATCH, *PATCH), np.int16)

    def read(task: tuple[int, list[tuple[int, Box]]]) -> tuple[Any, Any]:
        batch = batches[task[0] % len(batches)]
        for place, (number, box) in enumerate(task[1]):
            batch[place] = volumes[number][box]
        return batch, None

    pool, rng = ThreadPoolExecutor(settings.threads), np.random.default_rng(0)
    return lambda: pool.map(read, enumerate(patch_batches(settings, rng)))

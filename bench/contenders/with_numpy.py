"""No loader at all: NumPy's gather from memory, and plain reads on several threads."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from contenders import RunEpoch
from settings import HOLO_FRAME, Settings

VERSION = np.__version__


def gather(settings: Settings) -> RunEpoch:
    rows = np.fromfile(settings.files()[0], np.uint8, offset=16).reshape(-1, 784)
    rng = np.random.default_rng(0)

    def epoch() -> Iterator[tuple[Any, Any]]:
        order = rng.permutation(len(rows))
        for start in range(0, len(rows), settings.batch_size):
            yield rows[order[start : start + settings.batch_size]], None

    return epoch


def make_epoch(settings: Settings) -> RunEpoch:
    if settings.workload == "fixed-cached":
        return gather(settings)
    files, size = settings.files(), settings.batch_size
    descriptor = os.open(files[0], os.O_RDONLY)
    # Used over and over, so that no page is ever faulted in.
    buffers = [np.ones((size, *HOLO_FRAME), np.uint8) for _ in range(settings.threads)]

    def read(number: int) -> tuple[Any, Any]:
        if settings.workload == "npy":
            return np.stack(
                [np.load(file) for file in files[number * size : (number + 1) * size]]
            ), None
        frames = buffers[number % len(buffers)]
        os.preadv(descriptor, [frames.data], 64 + number * frames.nbytes)
        return frames, None

    pool = ThreadPoolExecutor(settings.threads)
    return lambda: pool.map(read, range(settings.samples // size))

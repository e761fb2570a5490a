"""h5py in worker processes, which write their batches into shared memory."""

import functools
import mmap
import multiprocessing
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np

from array_settings import ROW_BATCH, ROW_SHAPE, cache_bytes, row_batches
from contenders import RunEpoch
from settings import Settings

VERSION = h5py.__version__
SHAPE = (8, ROW_BATCH, *ROW_SHAPE)
BATCHES = np.ndarray(SHAPE, np.uint8, mmap.mmap(-1, int(np.prod(SHAPE))))


@functools.cache
def open_array(settings: Settings) -> Any:
    room = 0 if settings.workload == "hdf5" else cache_bytes(settings)
    return h5py.File(settings.files()[0], rdcc_nbytes=room, rdcc_nslots=1_000_003, rdcc_w0=0)[
        "array"
    ]


def read(settings: Settings, task: tuple[int, np.ndarray]) -> int:
    array, slot = open_array(settings), task[0] % len(BATCHES)
    for place, row in enumerate(task[1].tolist()):
        BATCHES[slot, place] = array[row]
    return slot


def make_epoch(settings: Settings) -> RunEpoch:
    pool, rng = multiprocessing.get_context("fork").Pool(settings.threads), np.random.default_rng(0)
    rows = len(open_array(settings))

    def epoch() -> Iterator[tuple[Any, Any]]:
        tasks = enumerate(row_batches(settings, rows, rng))
        return (
            (BATCHES[slot], None) for slot in pool.imap(functools.partial(read, settings), tasks)
        )

    return epoch

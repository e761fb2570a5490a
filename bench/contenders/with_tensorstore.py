"""TensorStore, with several batches under way at once."""

import collections
import importlib.metadata
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import tensorstore as ts

from array_settings import cache_bytes, patch_batches, row_batches
from contenders import RunEpoch
from settings import Settings

VERSION = importlib.metadata.version("tensorstore")
BATCHES_AHEAD = 4


def read_ahead(views: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    reads: collections.deque[Any] = collections.deque()
    for view in views:
        reads.append(view.read())
        if len(reads) > BATCHES_AHEAD:
            yield reads.popleft().result(), None
    yield from ((read.result(), None) for read in reads)


def make_epoch(settings: Settings) -> RunEpoch:
    by_rows = settings.workload == "chunks"
    # By rows, the pool holds the shards' indexes and next to no chunk.
    context = ts.Context(
        {
            "cache_pool": {"total_bytes_limit": 4 << 20 if by_rows else cache_bytes(settings)},
            "data_copy_concurrency": {"limit": settings.threads},
            "file_io_concurrency": {"limit": settings.threads},
        }
    )
    spec = {"driver": "zarr3", "recheck_cached_data": False, "recheck_cached_metadata": False}
    arrays = [
        ts.open(spec | {"kvstore": f"file://{path}/"}, context=context, read=True).result()
        for path in settings.files()
    ]
    rng = np.random.default_rng(0)
    if by_rows:
        return lambda: read_ahead(
            arrays[0][rows] for rows in row_batches(settings, settings.samples, rng)
        )
    return lambda: read_ahead(
        ts.stack([arrays[number][box].translate_to[0] for number, box in batch])
        for batch in patch_batches(settings, rng)
    )

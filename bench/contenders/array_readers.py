"""Feedline on rows and patches of arrays."""

import feedline as fl
from array_settings import PATCH, PATCH_BATCH, ROW_BATCH, cache_bytes
from contenders import RunEpoch
from settings import Settings

VERSION = fl.__version__


def make_epoch(settings: Settings) -> RunEpoch:
    fl.configure(chunk_cache_bytes=cache_bytes(settings))
    if settings.workload.startswith("patches"):
        volumes = fl.open(settings.folder)
        dataset = volumes.repeat(settings.samples // len(volumes))
        dataset, size = dataset.map("array", fl.array.random_crop(PATCH)), PATCH_BATCH
    else:
        dataset, size = fl.open(settings.folder, rows=True), ROW_BATCH
    loader = fl.Loader(dataset, size, shuffle=True, num_threads=settings.threads)
    return lambda: ((batch["array"], None) for batch in loader)

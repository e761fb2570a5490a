"""What the contenders on chunked arrays are asked to do."""

from collections.abc import Iterator

import numpy as np

from settings import Settings

ROW_SHAPE = (128, 128, 3)
ROW_BATCH = 64
VOLUME_SHAPE = (256, 384, 384)
PATCH = (96, 96, 96)
PATCH_BATCH = 4

Box = tuple[slice, ...]


def cache_bytes(settings: Settings) -> int:
    """For decoded chunks. Feedline's default, unless the workload must outgrow it."""
    return (40 if settings.workload == "hdf5-auto-large" else 512) << 20


def row_batches(settings: Settings, rows: int, rng: np.random.Generator) -> list[np.ndarray]:
    return list(rng.permutation(rows)[: settings.samples].reshape(-1, ROW_BATCH))


def patch_batches(settings: Settings, rng: np.random.Generator) -> Iterator[list[tuple[int, Box]]]:
    """Each patch is the number of a volume, and a box in it."""
    numbers = rng.permutation(settings.samples) % len(settings.files())
    starts = rng.integers(0, np.subtract(VOLUME_SHAPE, PATCH) + 1, (settings.samples, 3)).tolist()
    boxes = [tuple(slice(s, s + n) for s, n in zip(start, PATCH, strict=True)) for start in starts]
    patches = list(zip(numbers.tolist(), boxes, strict=True))
    return (patches[at : at + PATCH_BATCH] for at in range(0, len(patches), PATCH_BATCH))

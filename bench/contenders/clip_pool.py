"""Decodes a clip of each video on a pool of threads, for libraries that have no loader.

They release the GIL, so this is quicker than the worker processes of torch's DataLoader.
"""

import random
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from contenders import RunEpoch
from settings import CLIP_FRAMES, CLIP_STRIDE, Settings


def random_clip(frames: int) -> range:
    span = (CLIP_FRAMES - 1) * CLIP_STRIDE + 1
    start = random.randint(0, frames - span)
    return range(start, start + span, CLIP_STRIDE)


def make_pool_epoch(settings: Settings, decode: Callable[[str], Any]) -> RunEpoch:
    pool = ThreadPoolExecutor(settings.threads)
    files = settings.files()

    def epoch() -> Iterator[tuple[Any, Any]]:
        clips = pool.map(decode, random.sample(files, len(files)))
        for batch in zip(*[clips] * settings.batch_size, strict=True):
            yield np.stack(batch), None

    return epoch

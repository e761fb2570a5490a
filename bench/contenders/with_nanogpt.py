"""Windows at random places of a memmap, as nanoGPT takes them, or with BARE as uint16."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from contenders import RunEpoch
from settings import TOKEN_WINDOW, Settings

VERSION = np.__version__


def make_epoch(settings: Settings) -> RunEpoch:
    torch.set_num_threads(1)
    tokens = np.asarray(np.memmap(settings.files()[0], np.uint16, "r"))
    rng, is_bare = np.random.default_rng(0), "BARE" in os.environ

    def epoch() -> Iterator[tuple[Any, Any]]:
        for _ in range(0, settings.samples, settings.batch_size):
            starts = rng.integers(len(tokens) - TOKEN_WINDOW, size=settings.batch_size).tolist()
            windows = [tokens[start : start + TOKEN_WINDOW] for start in starts]
            if is_bare:
                yield np.stack(windows), None
            else:
                yield torch.stack([torch.from_numpy(w.astype(np.int64)) for w in windows]), None

    return epoch

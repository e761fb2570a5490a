"""Hugging Face's `datasets`, from the Arrow copy that it makes of a Parquet file."""

from typing import Any

import datasets
import torch
from torch.utils.data import BatchSampler, DataLoader, RandomSampler
from torchvision.transforms import v2

from contenders import RunEpoch
from settings import BATCH_SIZE, CROP, Settings

VERSION = datasets.__version__


def make_epoch(settings: Settings) -> RunEpoch:
    datasets.disable_progress_bars()
    table = datasets.Dataset.from_parquet(settings.files("*.parquet"))
    if settings.workload == "hub":
        return photos(table, settings)
    return rows(table, settings)


def rows(table: Any, settings: Settings) -> RunEpoch:
    """Each worker takes a whole batch in one call."""
    batches = BatchSampler(RandomSampler(table), settings.batch_size, drop_last=False)
    loader = DataLoader(
        table,
        batch_size=None,
        sampler=batches,
        collate_fn=lambda batch: batch,
        num_workers=settings.threads,
        prefetch_factor=8,
        persistent_workers=True,
    )
    return lambda: ((batch["text"], batch["label"]) for batch in loader)


def photos(table: Any, settings: Settings) -> RunEpoch:
    torch.set_num_threads(1)
    steps = v2.Compose([v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip(), v2.PILToTensor()])

    def transform(batch: dict[str, Any]) -> dict[str, Any]:
        images = [
            image if image.mode == "RGB" else image.convert("RGB") for image in batch["image"]
        ]
        return batch | {"image": [steps(image) for image in images]}

    loader = DataLoader(
        table.with_transform(transform),
        BATCH_SIZE,
        shuffle=True,
        num_workers=settings.threads,
        persistent_workers=True,
    )
    return lambda: ((batch["image"].numpy(), batch["label"].numpy()) for batch in loader)

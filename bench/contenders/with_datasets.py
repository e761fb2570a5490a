"""Hugging Face's `datasets`, from the Arrow copy that it makes of a Parquet file."""

from collections.abc import Iterator
from typing import Any

import datasets
import numpy as np

from contenders import RunEpoch
from settings import BATCH_SIZE, CROP, Settings

VERSION = datasets.__version__


def make_epoch(settings: Settings) -> RunEpoch:
    datasets.disable_progress_bars()
    table = datasets.Dataset.from_parquet(settings.files("*.parquet"))
    if settings.workload == "hub":
        return photos(table, settings)
    rng = np.random.default_rng(0)

    # Quicker than `shuffle`, and than a DataLoader, which would pickle each batch.
    def epoch() -> Iterator[tuple[Any, Any]]:
        order = rng.permutation(len(table))
        for start in range(0, len(table), settings.batch_size):
            batch = table[order[start : start + settings.batch_size]]
            yield batch["text"], batch["label"]

    return epoch


def photos(table: Any, settings: Settings) -> RunEpoch:
    import torch
    from torchvision.transforms import v2

    torch.set_num_threads(1)
    steps = v2.Compose([v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip(), v2.PILToTensor()])

    def transform(batch: dict[str, Any]) -> dict[str, Any]:
        images = [
            image if image.mode == "RGB" else image.convert("RGB") for image in batch["image"]
        ]
        return batch | {"image": [steps(image) for image in images]}

    loader = torch.utils.data.DataLoader(
        table.with_transform(transform),
        BATCH_SIZE,
        shuffle=True,
        num_workers=settings.threads,
        persistent_workers=True,
    )
    return lambda: ((batch["image"].numpy(), batch["label"].numpy()) for batch in loader)

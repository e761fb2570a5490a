"""The torch DataLoader with torchvision's v2 transforms and persistent workers."""

from collections.abc import Callable
from typing import Any

import torch
import torchvision
from torchvision.transforms import v2

from contenders import RunEpoch
from settings import BATCH_SIZE, CROP, MEAN, SHORTER_SIDE, STD, Settings

VERSION = f"{torch.__version__}, torchvision {torchvision.__version__}"


def make_torch_epoch(
    settings: Settings, decode: Callable[[str], Any], to_tensor: list[Any]
) -> RunEpoch:
    torch.set_num_threads(1)
    if settings.train:
        steps = [v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip(), *to_tensor]
    else:
        steps = [v2.Resize(SHORTER_SIDE), v2.CenterCrop(CROP), *to_tensor]
    if settings.normalize:
        steps += [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD, inplace=True)]
    loader = torch.utils.data.DataLoader(
        torchvision.datasets.ImageFolder(settings.folder, v2.Compose(steps), loader=decode),
        BATCH_SIZE,
        shuffle=settings.train,
        num_workers=settings.threads,
        persistent_workers=True,
    )
    return lambda: ((images.numpy(), labels.numpy()) for images, labels in loader)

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
        steps = [v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip()]
    else:
        steps = [v2.Resize(SHORTER_SIDE), v2.CenterCrop(CROP)]
    if settings.workload == "augment":
        steps.append(v2.RandAugment(interpolation=v2.InterpolationMode.BILINEAR))
    if settings.workload == "views":
        jitter = v2.ColorJitter(0.8, 0.8, 0.8, 0.2)
        steps += [v2.RandomApply([jitter], p=0.8), v2.RandomGrayscale(p=0.2)]
    steps += to_tensor
    if settings.workload == "views":
        steps.append(v2.RandomApply([v2.GaussianBlur(23)], p=0.5))
    if settings.normalize:
        steps += [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD, inplace=True)]
    if settings.workload == "augment":
        steps.append(v2.RandomErasing(p=0.25, inplace=True))

    view, count = v2.Compose(steps), 2 if settings.workload == "views" else 1
    loader = torch.utils.data.DataLoader(
        torchvision.datasets.ImageFolder(
            settings.folder, lambda image: [view(image) for _ in range(count)], loader=decode
        ),
        BATCH_SIZE,
        shuffle=settings.train,
        num_workers=settings.threads,
        persistent_workers=True,
    )
    return lambda: ((views[0].numpy(), labels.numpy()) for views, labels in loader)

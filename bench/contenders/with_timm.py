import timm
import torch
from timm.data import FastCollateMixup, create_dataset, create_loader

from contenders import RunEpoch
from settings import BATCH_SIZE, CLASSES, CROP, Settings

VERSION = f"{timm.__version__}, torch {torch.__version__}"


def make_epoch(settings: Settings) -> RunEpoch:
    torch.set_num_threads(1)
    loader = create_loader(
        create_dataset("", settings.folder),
        (3, CROP, CROP),
        BATCH_SIZE,
        is_training=True,
        auto_augment="rand-m9-mstd0.5-inc1",
        interpolation="random",
        re_prob=0.25,
        re_mode="pixel",
        collate_fn=FastCollateMixup(0.8, 1.0, num_classes=CLASSES),
        num_workers=settings.threads,
        device=torch.device("cpu"),
    )
    return lambda: ((images.numpy(), targets.numpy()) for images, targets in loader)

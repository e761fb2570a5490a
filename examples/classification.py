"""Trains a small classifier with timm's recipe: RandAugment, erasing, mixup and cutmix."""

import argparse

import torch
from torch import nn

import feedline as fl


def make_loader(folder: str, size: int) -> fl.Loader:
    images = fl.open(folder).map(
        "image",
        fl.image.decode(),
        fl.image.random_resized_crop(size, interpolation=["bilinear", "bicubic"]),
        fl.image.random_flip(),
        fl.image.rand_augment(policy="timm", magnitude_std=0.5, fill=(124, 116, 104)),
        fl.image.normalize(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)),
        fl.image.random_erasing(p=0.25, value="random"),
    )
    classes = len(images.metadata["classes"])
    mixup = fl.batch.mixup(0.8, cutmix_alpha=1.0, num_classes=classes, smoothing=0.1)
    return fl.Loader(images, batch_size=16, shuffle=True, batch_ops=[mixup], output="torch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="with a folder of images for each class")
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--epochs", type=int, default=20)
    arguments = parser.parse_args()
    loader = make_loader(arguments.folder, arguments.size)

    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = nn.Sequential(
        nn.Conv2d(3, 16, 5, stride=2),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, stride=2),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(32, len(loader.dataset.metadata["classes"])),
    )
    optimizer = torch.optim.Adam(network.parameters(), 5e-3)
    for epoch in range(arguments.epochs):
        total = 0.0
        for batch in loader:
            loss = nn.functional.cross_entropy(network(batch["image"]), batch["label"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / len(loader):.3f}")


if __name__ == "__main__":
    main()

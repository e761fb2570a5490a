"""Trains a small detector on mosaics. It learns which classes cover each cell of a grid."""

import argparse

import torch
from torch import nn

import feedline as fl

CELL = 8


def make_loader(path: str, split: str | None, size: int) -> fl.Loader:
    objects = fl.open(path, split=split, box_format="xyxy")
    mosaics = objects.mosaic(2 * size, tile_size=size).map(
        "image",
        fl.image.random_affine(0, (0.05, 0.05), (0.5, 1.5), interpolation="bilinear", fill=114),
        fl.image.center_crop(size),
        fl.image.random_flip(),
        fl.image.color_jitter(brightness=0.4, saturation=0.7, hue=0.015),
        fl.image.normalize(mean=0, std=1),
    )
    return fl.Loader(mosaics, batch_size=8, shuffle=True, output="torch")


def covered_cells(batch: fl.Batch, shape: torch.Size) -> torch.Tensor:
    cells = torch.zeros(shape)
    for own, boxes, labels in zip(cells, batch["boxes"], batch["labels"], strict=True):
        for (left, top, right, bottom), label in zip(
            (boxes / CELL).round().int(), labels, strict=True
        ):
            own[label, top:bottom, left:right] = 1
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="a YOLO, VOC or COCO dataset")
    parser.add_argument("--split")
    parser.add_argument("--size", type=int, default=320)
    parser.add_argument("--epochs", type=int, default=10)
    arguments = parser.parse_args()
    loader = make_loader(arguments.path, arguments.split, arguments.size)

    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = nn.Sequential(
        nn.Conv2d(3, 16, 4, stride=4),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Conv2d(16, 32, 4, stride=2, padding=1),
        nn.ReLU(),
        nn.Conv2d(32, len(loader.dataset.metadata["classes"]), 1),
    )
    optimizer = torch.optim.Adam(network.parameters(), 1e-2)
    for epoch in range(arguments.epochs):
        total = 0.0
        for batch in loader:
            scores = network(batch["image"])
            targets = covered_cells(batch, scores.shape)
            loss = nn.functional.binary_cross_entropy_with_logits(scores, targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / len(loader):.3f}")


if __name__ == "__main__":
    main()

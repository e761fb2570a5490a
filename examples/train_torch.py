"""Trains a small network on a folder of class folders.

python train_torch.py PATH [--epochs N]
"""

import argparse

import torch
from torch import nn

import feedline as fl


def make_network(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in [(3, 16), (16, 32), (32, 64)]:
        layers += [
            nn.Conv2d(inputs, outputs, 3, stride=2, padding=1),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
        ]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, classes))


def make_datasets(path: str, size: int) -> tuple[fl.Dataset, fl.Dataset]:
    photos = fl.open(path)
    train, held_out = photos.split([0.8, 0.2], stratify="label")
    normalize = fl.image.normalize(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
    train = train.map(
        "image",
        fl.image.decode(),
        fl.image.random_resized_crop(size, scale=(0.4, 1.0)),
        fl.image.random_flip(),
        normalize,
    )
    held_out = held_out.map(
        "image",
        fl.image.decode(),
        fl.image.resize(size),
        fl.image.center_crop(size),
        normalize,
    )
    return train, held_out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--size", type=int, default=64)
    arguments = parser.parse_args()

    train, held_out = make_datasets(arguments.path, arguments.size)
    train_loader = fl.Loader(train, batch_size=32, shuffle=True, output="torch")
    held_out_loader = fl.Loader(held_out, batch_size=128, output="torch")

    torch.manual_seed(0)
    network = make_network(len(train.metadata["classes"]))
    optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)
    for epoch in range(arguments.epochs):
        network.train()
        total_loss = 0.0
        for batch in train_loader:
            loss = nn.functional.cross_entropy(network(batch["image"]), batch["label"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total_loss += loss.item() * len(batch["label"])

        network.eval()
        with torch.no_grad():
            right = sum(
                (network(batch["image"]).argmax(1) == batch["label"]).sum().item()
                for batch in held_out_loader
            )
        mean_loss, accuracy = total_loss / len(train), right / len(held_out)
        print(f"epoch {epoch}: loss {mean_loss:.4f}, accuracy {accuracy:.1%}")


if __name__ == "__main__":
    main()

"""Trains on Fashion-MNIST, straight from the gzipped files of Debian's dataset-fashion-mnist."""

import torch
from torch import nn

import feedline as fl

FOLDER = "/usr/share/datasets/fashion-mnist"
EPOCHS = 4


def open_split(name: str) -> fl.Dataset:
    images = fl.open(f"{FOLDER}/{name}-images-idx3-ubyte.gz").rename({"array": "image"})
    labels = fl.open(f"{FOLDER}/{name}-labels-idx1-ubyte.gz").rename({"array": "label"})
    images = images.map("image", fl.image.normalize(mean=0.286, std=0.353))
    return fl.zip(images, labels.map("label", fl.array.cast("int64")))


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    train = fl.Loader(open_split("train"), batch_size=256, shuffle=True, output="torch")
    (test,) = fl.Loader(open_split("t10k"), batch_size=10_000, output="torch")
    network = nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, EPOCHS * len(train))
    for epoch in range(EPOCHS):
        for batch in train:
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(batch["image"]), batch["label"]).backward()
            optimizer.step()
            schedule.step()
        right = network(test["image"]).argmax(1) == test["label"]
        print(f"epoch {epoch}: accuracy {right.float().mean():.1%}")


if __name__ == "__main__":
    main()

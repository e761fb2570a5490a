"""Trains a small 3-D network to segment NIfTI scans, on random patches, and tests it on tiles."""

import argparse
from pathlib import Path

import torch
from torch import nn

import feedline as fl

PATCHES_PER_SCAN = 16


def open_cases(root: Path) -> fl.Dataset:
    scans = fl.open(root / "imagesTr").rename({"array": "scan"})
    masks = fl.open(root / "labelsTr").rename({"array": "mask"})
    return fl.zip(scans, masks)


def as_floats(patches: fl.Dataset) -> fl.Dataset:
    """After the crop, so that only the patch is read."""
    scans = patches.map("scan", fl.array.cast("float32"))
    return scans.map("mask", fl.array.cast("float32"), fl.array.clip(max=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="holds imagesTr and labelsTr, as for nnU-Net")
    parser.add_argument("--side", type=int, default=64, help="of a patch")
    parser.add_argument("--epochs", type=int, default=10)
    arguments = parser.parse_args()
    shape = (arguments.side,) * 3

    train, test = open_cases(arguments.root).split([0.8, 0.2])
    patches = train.repeat(PATCHES_PER_SCAN).map(
        "scan",
        fl.array.random_crop(
            shape, also="mask", foreground="mask", foreground_p=0.33, pad_if_needed=True
        ),
        fl.array.random_flip([0, 1, 2], also="mask"),
    )
    loader = fl.Loader(as_floats(patches), batch_size=4, shuffle=True, output="torch")

    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = nn.Sequential(
        nn.BatchNorm3d(1),
        nn.Conv3d(1, 8, 3, padding=1),
        nn.ReLU(),
        nn.Conv3d(8, 1, 3, padding=1),
    )
    optimizer = torch.optim.Adam(network.parameters(), 1e-2)
    for epoch in range(arguments.epochs):
        losses = []
        for batch in loader:
            scores = network(batch["scan"][:, None])[:, 0]
            loss = nn.functional.binary_cross_entropy_with_logits(scores, batch["mask"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        print(f"epoch {epoch}: loss {sum(losses) / len(losses):.4f}")

    network.eval()
    shared = total = 0.0
    tiles = as_floats(test.patches(shape, fields=["scan", "mask"]))
    with torch.no_grad():
        for batch in fl.Loader(tiles, batch_size=4, output="torch"):
            found = network(batch["scan"][:, None])[:, 0] > 0
            shared += float((found * batch["mask"]).sum())
            total += float(found.sum() + batch["mask"].sum())
    print(f"Dice {2 * shared / total:.3f} on {len(tiles)} tiles")


if __name__ == "__main__":
    main()

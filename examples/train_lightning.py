"""The same training under Lightning, whose checkpoints take in the loader's state by themselves.

python train_lightning.py PATH_OR_URL [--epochs N] [--devices N] [--resume CHECKPOINT]
"""

import argparse
from typing import Any

import lightning
import torch
from torch import nn
from train_torch import make_datasets, make_network

import feedline as fl


class Classifier(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self, path: str, size: int) -> None:
        super().__init__()
        self.train_set, self.held_out = make_datasets(path, size)
        self.network = make_network(len(self.train_set.metadata["classes"]))

    # Lightning calls these two once the ranks are known. It copies a batch into a new dict, so
    # `with_index` makes `valid` a field.
    def train_dataloader(self) -> fl.Loader:
        return self._loader(self.train_set, 32, shuffle=True, last_batch="pad")

    def val_dataloader(self) -> fl.Loader:
        return self._loader(self.held_out, 128)

    def _loader(self, dataset: fl.Dataset, batch_size: int, **options: Any) -> fl.Loader:
        return fl.Loader(
            dataset, batch_size, distributed=True, with_index=True, output="torch", **options
        )

    def training_step(self, batch: fl.Batch) -> torch.Tensor:
        scores = self.network(batch["image"])
        losses = nn.functional.cross_entropy(scores, batch["label"], reduction="none")
        return (losses * batch["valid"]).mean()

    def validation_step(self, batch: fl.Batch) -> None:
        right = self.network(batch["image"]).argmax(1) == batch["label"]
        counts = {"right": right[batch["valid"]].sum(), "seen": batch["valid"].sum()}
        for name, count in counts.items():
            self.log(name, count.double(), reduce_fx="sum", sync_dist=True, batch_size=1)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=3e-3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--devices", type=int, default=1)
    parser.add_argument("--resume")
    arguments = parser.parse_args()

    trainer = lightning.Trainer(
        max_epochs=arguments.epochs, devices=arguments.devices, logger=False
    )
    trainer.fit(Classifier(arguments.path, arguments.size), ckpt_path=arguments.resume)
    if trainer.is_global_zero:
        print("{right:.0f} of {seen:.0f} right".format(**trainer.callback_metrics))


if __name__ == "__main__":
    main()

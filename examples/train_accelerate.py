"""Training under Accelerate, which goes on from its latest checkpoint.

accelerate launch train_accelerate.py PATH_OR_URL [--epochs N] [--checkpoints FOLDER]
"""

import argparse
from pathlib import Path

import torch
from accelerate import Accelerator
from torch import nn
from train_torch import make_datasets, make_network

import feedline as fl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--checkpoints", type=Path, default=Path("checkpoints"))
    parser.add_argument("--save-every", type=int, default=100, help="steps")
    arguments = parser.parse_args()

    accelerator = Accelerator()
    torch.manual_seed(0)
    train, held_out = make_datasets(arguments.path, arguments.size)
    network = make_network(len(train.metadata["classes"]))
    optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)
    network, optimizer = accelerator.prepare(network, optimizer)
    loader = fl.compat.accelerate.prepare(accelerator, fl.Loader(train, 16, shuffle=True))
    held_out_loader = fl.compat.accelerate.prepare(accelerator, fl.Loader(held_out, 4))

    # The file is written last, so a checkpoint that it names is complete.
    latest = arguments.checkpoints / "latest"
    if latest.exists():
        accelerator.load_state(latest.read_text())

    for epoch in range(loader.epoch, arguments.epochs):
        network.train()
        for batch in loader:
            scores = network(batch["image"])
            losses = nn.functional.cross_entropy(scores, batch["label"], reduction="none")
            optimizer.zero_grad()
            accelerator.backward((losses * batch.valid).mean())
            optimizer.step()
            if loader.step % arguments.save_every == 0 or loader.step == len(loader):
                folder = arguments.checkpoints / f"{epoch}-{loader.step}"
                accelerator.save_state(str(folder))
                accelerator.wait_for_everyone()
                if accelerator.is_main_process:
                    latest.with_suffix(".part").write_text(str(folder))
                    latest.with_suffix(".part").replace(latest)

        network.eval()
        answers = []
        with torch.no_grad():
            for batch in held_out_loader:
                is_right = network(batch["image"]).argmax(1) == batch["label"]
                answers += accelerator.gather_for_metrics(is_right).tolist()
        accelerator.print(f"epoch {epoch}: {sum(answers)} of {len(answers)} right")
    accelerator.end_training()


if __name__ == "__main__":
    main()

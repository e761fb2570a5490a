"""Data-parallel training that goes on from its checkpoint, on any number of ranks.

torchrun --nproc-per-node 4 train_ddp.py PATH_OR_URL [--epochs N] [--checkpoint FILE]
"""

import argparse
from pathlib import Path

import torch
from torch import distributed, nn
from train_torch import make_datasets, make_network

import feedline as fl


def accuracy_of(network: nn.Module, loader: fl.Loader) -> str:
    """Exact on any number of ranks, since filler rows are not counted."""
    network.eval()
    counts = torch.zeros(2, dtype=torch.int64)
    with torch.no_grad():
        for batch in loader:
            right = network(batch["image"]).argmax(1) == batch["label"]
            counts += torch.stack([right[batch.valid].sum(), batch.valid.sum()])
    distributed.all_reduce(counts)
    network.train()
    return f"{counts[0]} of {counts[1]} right"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--checkpoint", type=Path, default=Path("checkpoint.pt"))
    parser.add_argument("--save-every", type=int, default=100, help="steps")
    arguments = parser.parse_args()

    distributed.init_process_group("gloo")
    is_first = distributed.get_rank() == 0
    train, held_out = make_datasets(arguments.path, arguments.size)
    loader = fl.Loader(train, 32, shuffle=True, last_batch="pad", distributed=True, output="torch")
    held_out_loader = fl.Loader(held_out, 128, distributed=True, output="torch")

    network = nn.parallel.DistributedDataParallel(make_network(len(train.metadata["classes"])))
    optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)
    parts = {"network": network, "optimizer": optimizer, "loader": loader}
    if arguments.checkpoint.exists():
        for name, state in torch.load(arguments.checkpoint).items():
            parts[name].load_state_dict(state)

    for epoch in range(loader.epoch, arguments.epochs):
        for batch in loader:
            losses = nn.functional.cross_entropy(
                network(batch["image"]), batch["label"], reduction="none"
            )
            optimizer.zero_grad()
            (losses * batch.valid).mean().backward()
            optimizer.step()
            # The loader's state is the same on every rank. Renaming leaves no half-written file.
            if is_first and (loader.step % arguments.save_every == 0 or loader.step == len(loader)):
                unfinished = arguments.checkpoint.with_suffix(".part")
                torch.save({name: part.state_dict() for name, part in parts.items()}, unfinished)
                unfinished.replace(arguments.checkpoint)

        accuracy = accuracy_of(network, held_out_loader)
        if is_first:
            print(f"epoch {epoch}: {accuracy}")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()

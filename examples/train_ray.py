"""Training under Ray Train, which restarts its workers from their last checkpoint if one dies.

python train_ray.py PATH_OR_URL [--workers N] [--epochs N] [--storage FOLDER]
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import ray
import ray.train.torch
import torch
from torch import nn
from train_ddp import accuracy_of
from train_torch import make_datasets, make_network

import feedline as fl


def train_on_worker(config: dict[str, Any]) -> None:
    """Ray has started torch.distributed by now, so the loaders learn their ranks from that."""
    loader = fl.Loader(config["train"], 16, shuffle=True, distributed=True, output="torch")
    held_out_loader = fl.Loader(config["held_out"], 4, distributed=True, output="torch")
    torch.manual_seed(0)
    network = ray.train.torch.prepare_model(make_network(len(loader.dataset.metadata["classes"])))
    optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)
    parts = {"network": network, "optimizer": optimizer, "loader": loader}
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            for name, state in torch.load(Path(folder, "state.pt")).items():
                parts[name].load_state_dict(state)

    is_first = ray.train.get_context().get_world_rank() == 0
    for _ in range(loader.epoch, config["epochs"]):
        for batch in loader:
            scores = network(batch["image"])
            losses = nn.functional.cross_entropy(scores, batch["label"], reduction="none")
            optimizer.zero_grad()
            (losses * batch.valid).mean().backward()
            optimizer.step()
            if loader.step % config["save_every"] and loader.step < len(loader):
                continue
            metrics = {"accuracy": accuracy_of(network, held_out_loader)}
            with tempfile.TemporaryDirectory() as folder:
                states = {name: part.state_dict() for name, part in parts.items()}
                torch.save(states, Path(folder, "state.pt"))
                saved = ray.train.Checkpoint.from_directory(folder) if is_first else None
                ray.train.report(metrics, saved)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--storage", type=Path, default=Path("ray_results"))
    parser.add_argument("--save-every", type=int, default=100, help="steps")
    arguments = parser.parse_args()

    ray.init(include_dashboard=False)
    # A dataset pickles as the calls that made it, so each worker opens the files itself.
    train, held_out = make_datasets(arguments.path, arguments.size)
    config = {"epochs": arguments.epochs, "save_every": arguments.save_every}
    result = ray.train.torch.TorchTrainer(
        train_on_worker,
        train_loop_config={"train": train, "held_out": held_out, **config},
        scaling_config=ray.train.ScalingConfig(num_workers=arguments.workers),
        run_config=ray.train.RunConfig(
            storage_path=str(arguments.storage.absolute()),
            failure_config=ray.train.FailureConfig(max_failures=3),
        ),
    ).fit()
    print(f"{result.metrics['accuracy']}, in {result.checkpoint.path}")


if __name__ == "__main__":
    main()

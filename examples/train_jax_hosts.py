"""The classifier of train_jax.py on several processes, which goes on from its checkpoint.

srun python train_jax_hosts.py PATH_OR_URL [--epochs N] [--checkpoint FILE]

Without Slurm or MPI, give each process --coordinator HOST:PORT --processes N --process K.
"""

import argparse
import pickle
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import numpy as jnp
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from train_jax import SIZE, mean_loss

import feedline as fl


@jax.jit  # type: ignore[untyped-decorator]
def step(weights: jax.Array, batch: fl.Batch) -> jax.Array:
    gradient = jax.grad(mean_loss)(weights, batch["image"], batch["label"], batch.valid)
    return weights - 0.01 * gradient


@jax.jit  # type: ignore[untyped-decorator]
def count_right(weights: jax.Array, batch: fl.Batch) -> jax.Array:
    scores = batch["image"].reshape(len(batch.valid), -1) @ weights
    return jnp.stack(
        [jnp.sum((scores.argmax(1) == batch["label"]) & batch.valid), batch.valid.sum()]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--checkpoint", type=Path, default=Path("checkpoint.pickle"))
    parser.add_argument("--coordinator")
    parser.add_argument("--processes", type=int)
    parser.add_argument("--process", type=int)
    arguments = parser.parse_args()

    jax.distributed.initialize(
        arguments.coordinator,
        arguments.processes,
        arguments.process,
        coordinator_bind_address=arguments.coordinator,
    )
    rows = NamedSharding(Mesh(jax.devices(), "rows"), PartitionSpec("rows"))

    def joined(batch: fl.Batch) -> Any:
        """The batches of all processes as one, with `index` and `valid`."""
        return jax.tree.map(lambda own: jax.make_array_from_process_local_data(rows, own), batch)

    train, held_out = fl.open(arguments.path).split([0.8, 0.2], stratify="label")
    decode, normalize = fl.image.decode(), fl.image.normalize(mean=0.5, std=0.5)
    train = train.map("image", decode, fl.image.random_resized_crop(SIZE), normalize)
    held_out = held_out.map("image", decode, fl.image.resize((SIZE, SIZE)), normalize)
    # Padding gives the batches of all processes one shape.
    loader = fl.Loader(train, 16, shuffle=True, last_batch="pad", distributed=True)
    held_out_loader = fl.Loader(held_out, 8, last_batch="pad", distributed=True)

    weights = np.zeros((3 * SIZE * SIZE, len(train.metadata["classes"])), np.float32)
    if arguments.checkpoint.exists():
        weights, state = pickle.loads(arguments.checkpoint.read_bytes())
        loader.load_state_dict(state)

    for epoch in range(loader.epoch, arguments.epochs):
        for batch in loader:
            weights = step(weights, joined(batch))
            if jax.process_index() == 0:
                unfinished = arguments.checkpoint.with_suffix(".part")
                unfinished.write_bytes(pickle.dumps((np.asarray(weights), loader.state_dict())))
                unfinished.replace(arguments.checkpoint)
        right, total = sum(np.asarray(count_right(weights, joined(b))) for b in held_out_loader)  # type: ignore[misc]
        if jax.process_index() == 0:
            print(f"epoch {epoch}: {right} of {total} right")


if __name__ == "__main__":
    main()

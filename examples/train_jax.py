"""A plain JAX loop that fits a linear classifier to a folder of class folders.

python train_jax.py PATH_OR_URL [--epochs N]
"""

import argparse

import jax
from jax import numpy as jnp

import feedline as fl

SIZE = 16


def mean_loss(
    weights: jax.Array, images: jax.Array, labels: jax.Array, valid: jax.Array
) -> jax.Array:
    scores = jax.nn.log_softmax(images.reshape(len(images), -1) @ weights)
    return -jnp.mean(scores[jnp.arange(len(labels)), labels], where=valid)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--epochs", type=int, default=10)
    arguments = parser.parse_args()

    photos = fl.open(arguments.path).map(
        "image",
        fl.image.decode(),
        fl.image.random_resized_crop(SIZE, scale=(0.4, 1.0)),
        fl.image.normalize(mean=(0.5, 0.5, 0.5), std=(0.5, 0.5, 0.5)),
    )
    # A step runs where its arguments lie.
    device = "cuda" if jax.default_backend() == "gpu" else "cpu"
    # Padding gives every batch one shape, so the step is compiled once.
    loader = fl.Loader(photos, 32, shuffle=True, last_batch="pad", device=device, output="jax")
    step = jax.jit(jax.value_and_grad(mean_loss))

    weights = jnp.zeros((3 * SIZE * SIZE, len(photos.metadata["classes"])))
    for epoch in range(arguments.epochs):
        total = 0.0
        for batch in loader:
            loss, gradient = step(weights, batch["image"], batch["label"], batch.valid)
            weights -= 0.01 * gradient
            total += loss * batch.valid.sum()
        print(f"epoch {epoch}: loss {total / len(photos):.4f}")


if __name__ == "__main__":
    main()

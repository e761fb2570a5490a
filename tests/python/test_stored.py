"""What users stored with earlier releases. The files in stored/ are never rewritten."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import feedline as fl
from support import encode, write

STORED = Path(__file__).parent / "stored"
ORDERS = {
    "sequential": {"batch_size": 4},
    "shuffled": {"batch_size": 3, "shuffle": True, "rank": 1, "world_size": 2},
    "weighted": {"batch_size": 4, "sampler": fl.weighted(range(20))},
    "bucketed": {"batch_sampler": fl.bucketed(np.arange(20) % 7, 4)},
}


def make_files(folder):
    """Each pixel's level tells where it lies."""
    file = encode(np.arange(256, dtype=np.uint8).reshape(16, 16))
    return fl.open(write(folder, {f"{i % 3}/{i}.png": file for i in range(20)}))


def augmented(dataset):
    crop = fl.image.random_resized_crop(4, interpolation="nearest")
    return dataset.map("image", fl.image.decode("gray"), crop, fl.image.random_flip())


def summary(loader):
    return [[batch.index.tolist(), batch["image"][:, 0, 0, 0].tolist()] for batch in loader]


@pytest.mark.parametrize("order", ORDERS)
def test_a_stored_state_gives_the_same_samples(tmp_path, order):
    stored = json.loads((STORED / "states-1.json").read_text())[order]
    loader = fl.Loader(augmented(make_files(tmp_path)), **ORDERS[order])
    loader.load_state_dict(stored["state"])
    assert summary(loader) == stored["rest"]


def test_a_stored_dataset_gives_the_same_samples():
    dataset = pickle.loads((STORED / "dataset-1.pickle").read_bytes())
    expected = [
        (4, [42, 39]),
        (2, [42, 45]),
        (0, [15, 12]),
        (1, [0, 3]),
        (5, [18, 21]),
        (3, [12, 15]),
        (1, [42, 45]),
    ]
    assert [(sample["y"], sample["crop"][0, :, 0].tolist()) for sample in dataset] == expected

"""The global random generators: those of `random`, NumPy and torch."""

import contextlib
import random
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np


def fresh_seed_and_epoch() -> tuple[int, int]:
    """From the generator that a DataLoader seeds in each worker, and that users seed to repeat."""
    torch = sys.modules.get("torch")
    if torch is None:
        return random.getrandbits(63), random.getrandbits(31)
    seed, epoch = torch.empty(2, dtype=torch.int64, device="cpu").random_().tolist()
    return seed, epoch % 2**31


def seed_globals(key: int) -> None:
    """Seeds the three from 64 bits."""
    random.seed(key)
    # Without a third word, NumPy would draw the very numbers that `random` does.
    np.random.seed([key & 0xFFFFFFFF, key >> 32, 1])
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(key)


def global_states() -> dict[str, Any]:
    """Only lists and numbers, which any checkpoint can hold."""
    name, words, *rest = np.random.get_state()
    states = {"random": random.getstate(), "numpy": (name, np.asarray(words).tolist(), *rest)}
    if torch := sys.modules.get("torch"):
        states["torch"] = torch.get_rng_state().tolist()
    return states


def set_global_states(states: dict[str, Any]) -> None:
    version, words, gaussian = states["random"]
    random.setstate((version, tuple(words), gaussian))
    np.random.set_state(tuple(states["numpy"]))
    if "torch" in states:
        torch = sys.modules["torch"]
        torch.set_rng_state(torch.tensor(states["torch"], dtype=torch.uint8, device="cpu"))


@contextlib.contextmanager
def globals_preserved() -> Iterator[None]:
    torch = sys.modules.get("torch")
    python, numpy, of_torch = random.getstate(), np.random.get_state(), None
    if torch:
        of_torch = torch.get_rng_state()
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        if torch:
            torch.set_rng_state(of_torch)


def has_drawn_since_seeding(key: int) -> bool:
    after = global_states()
    seed_globals(key)
    return after != global_states()

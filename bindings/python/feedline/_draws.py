"""Fresh draws for samples that are read by index."""

import random
import sys


def fresh_seed_and_epoch() -> tuple[int, int]:
    """From the generator that a DataLoader seeds in each worker, and that users seed to repeat."""
    torch = sys.modules.get("torch")
    if torch is None:
        return random.getrandbits(63), random.getrandbits(31)
    seed, epoch = torch.empty(2, dtype=torch.int64, device="cpu").random_().tolist()
    return seed, epoch % 2**31

"""What every contender is asked to do."""

from typing import NamedTuple

BATCH_SIZE = 50
CROP = 224
SHORTER_SIDE = 256
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)


class Settings(NamedTuple):
    folder: str
    samples: int
    threads: int
    train: bool
    normalize: bool

"""The benchmark's dataset."""

import math
import os
import shutil
from pathlib import Path

from settings import BATCH_SIZE


def default_photos() -> Path:
    return Path(os.environ.get("FEEDLINE_TEST_DATA", "../shared/data")) / "photos"


def copy_photos(source: Path, target: Path, at_least: int) -> int:
    """Makes each class folder a separate copy of the photos, and returns the number of files."""
    photos = sorted(path for path in source.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    if not photos:
        raise SystemExit(f"there are no JPEGs in {source}: name a folder with --photos")
    # Whole batches, since DALI's epochs have no end of their own.
    count = math.ceil(at_least / BATCH_SIZE) * BATCH_SIZE
    for number in range(count):
        copy, index = divmod(number, len(photos))
        (target / str(copy)).mkdir(exist_ok=True)
        shutil.copyfile(photos[index], target / str(copy) / f"{index:07}.jpg")
    os.sync()
    return count

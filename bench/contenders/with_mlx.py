"""mlx-data, with whole batches on its threads, in any order."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import mlx.data as dx

from contenders import RunEpoch
from settings import BATCH_SIZE, CROP, SHORTER_SIDE, Settings

VERSION = version("mlx-data")


def make_epoch(settings: Settings) -> RunEpoch:
    files = dx.buffer_from_vector(
        [{"image": path.encode(), "label": label} for path, label in settings.labelled_files()]
    )

    def epoch() -> Iterator[tuple[Any, Any]]:
        images = (files.shuffle() if settings.train else files).to_stream().load_image("image")
        if settings.train:
            images = images.image_random_area_crop("image", (0.08, 1.0), (3 / 4, 4 / 3))
            images = images.image_resize("image", CROP, CROP).image_random_h_flip("image", 0.5)
        else:
            images = images.image_resize_smallest_side("image", SHORTER_SIDE)
            images = images.image_center_crop("image", CROP, CROP)
        for batch in images.batch(BATCH_SIZE).prefetch(2 * settings.threads, settings.threads):
            yield batch["image"], batch["label"]

    return epoch

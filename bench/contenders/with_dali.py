"""DALI's ResNet example, on the CPU: it decodes only the crop."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from nvidia import dali
from nvidia.dali import fn, types

from contenders import RunEpoch
from settings import BATCH_SIZE, CROP, MEAN, SHORTER_SIDE, STD, Settings

VERSION = dali.__version__


def graph(settings: Settings) -> tuple[Any, Any]:
    files, labels = fn.readers.file(file_root=settings.folder, random_shuffle=settings.train)
    if not settings.train:
        images = fn.resize(fn.decoders.image(files), resize_shorter=SHORTER_SIDE)
        return fn.crop(images, crop=(CROP, CROP)), labels

    images = fn.decoders.image_random_crop(
        files, random_area=[0.08, 1.0], random_aspect_ratio=[3 / 4, 4 / 3]
    )
    mirror = fn.random.coin_flip()
    if not settings.normalize:
        # A negative size flips within the resize, which is quicker than fn.flip.
        width = fn.cast(CROP - 2 * CROP * mirror, dtype=types.FLOAT)
        return fn.resize(images, resize_x=width, resize_y=CROP), labels
    images = fn.resize(images, resize_x=CROP, resize_y=CROP)
    mean, std = [255 * x for x in MEAN], [255 * x for x in STD]
    return fn.crop_mirror_normalize(images, mean=mean, std=std, mirror=mirror), labels


def make_epoch(settings: Settings) -> RunEpoch:
    pipeline = dali.Pipeline(batch_size=BATCH_SIZE, num_threads=settings.threads, device_id=None)
    with pipeline:
        pipeline.set_outputs(*graph(settings))
    pipeline.build()

    def epoch() -> Iterator[tuple[Any, Any]]:
        for _ in range(settings.samples // BATCH_SIZE):
            images, labels = pipeline.run()
            yield np.asarray(images.as_tensor()), np.asarray(labels.as_tensor())

    return epoch

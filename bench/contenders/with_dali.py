"""DALI on the CPU. For photos it is its ResNet example, which decodes only the crop."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from nvidia import dali
from nvidia.dali import fn, tfrecord, types

from contenders import RunEpoch
from settings import CROP, MEAN, PHOTO_WORKLOADS, SHORTER_SIDE, SPEECH_RATE, STD, Settings

VERSION = dali.__version__


def records_graph(settings: Settings) -> tuple[Any, ...]:
    if settings.workload == "npy":
        return (
            fn.readers.numpy(
                file_root=settings.folder, shuffle_after_epoch=True, dont_use_mmap=True
            ),
        )
    if settings.workload == "speech":
        audio, _, _ = fn.readers.nemo_asr(
            manifest_filepaths=settings.files("*.json"),
            sample_rate=SPEECH_RATE,
            shuffle_after_epoch=True,
        )
        return fn.pad(audio), audio.shape()
    if settings.workload == "tar":
        return tuple(
            fn.readers.webdataset(
                paths=settings.files(), ext=["jpg", "cls"], random_shuffle=True, dont_use_mmap=True
            )
        )
    features = {
        "image": tfrecord.FixedLenFeature((), tfrecord.string, ""),
        "label": tfrecord.FixedLenFeature((), tfrecord.int64, 0),
    }
    record = fn.readers.tfrecord(
        path=settings.files("*.tfrecord"),
        index_path=settings.files("*.idx"),
        features=features,
        random_shuffle=True,
    )
    return record["image"], record["label"]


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


def as_arrays(batch: Any) -> Any:
    return (
        np.asarray(batch.as_tensor()) if batch.is_dense_tensor() else [np.asarray(x) for x in batch]
    )


def make_epoch(settings: Settings) -> RunEpoch:
    pipeline = dali.Pipeline(
        batch_size=settings.batch_size, num_threads=settings.threads, device_id=None
    )
    with pipeline:
        pipeline.set_outputs(
            *(graph if settings.workload in PHOTO_WORKLOADS else records_graph)(settings)
        )
    pipeline.build()

    def epoch() -> Iterator[tuple[Any, Any]]:
        for _ in range(0, settings.samples, settings.batch_size):
            first, *others = pipeline.run()
            yield as_arrays(first), as_arrays(others[0]) if others else None

    return epoch

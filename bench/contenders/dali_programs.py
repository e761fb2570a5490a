"""Two training programs for DALI. They run on DALI where that is installed, else on Feedline."""

import importlib.util
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from contenders import RunEpoch
from settings import CROP, MEAN, MEL_BANDS, SPEECH_RATE, STD, Settings

if importlib.util.find_spec("feedline"):
    from feedline import __version__ as VERSION
    from feedline.compat.dali import fn, pipeline_def, types
else:
    from nvidia.dali import __version__ as VERSION  # type: ignore[no-redef]
    from nvidia.dali import fn, pipeline_def, types  # type: ignore[no-redef]

__all__ = ["VERSION", "make_epoch"]


def imagenet(settings: Settings) -> tuple[Any, Any]:
    files, labels = fn.readers.file(
        file_root=settings.folder, random_shuffle=True, pad_last_batch=True, name="Reader"
    )
    images = fn.decoders.image_random_crop(
        files,
        output_type=types.RGB,
        random_aspect_ratio=[3 / 4, 4 / 3],
        random_area=[0.08, 1.0],
        num_attempts=100,
    )
    images = fn.resize(images, resize_x=CROP, resize_y=CROP, interp_type=types.INTERP_TRIANGULAR)
    images = fn.crop_mirror_normalize(
        images,
        dtype=types.FLOAT,
        output_layout="CHW",
        crop=(CROP, CROP),
        mean=[255 * x for x in MEAN],
        std=[255 * x for x in STD],
        mirror=fn.random.coin_flip(probability=0.5),
    )
    return images, labels


def speech(settings: Settings) -> tuple[Any, Any]:
    files, _ = fn.readers.file(files=settings.files("*.flac"), shuffle_after_epoch=True)
    rate = fn.random.uniform(range=(0.85, 1.15)) * SPEECH_RATE
    audio, _ = fn.decoders.audio(files, sample_rate=rate, dtype=types.FLOAT, downmix=True)
    start, length = fn.nonsilent_region(audio, cutoff_db=-60)
    audio = fn.slice(
        audio, start, length, normalized_anchor=False, normalized_shape=False, axes=[0]
    )
    audio = audio + fn.random.normal(audio) * 1e-5
    audio = fn.preemphasis_filter(audio, preemph_coeff=0.97)
    powers = fn.spectrogram(audio, nfft=512, window_length=320, window_step=160)
    bands = fn.mel_filter_bank(powers, sample_rate=SPEECH_RATE, nfilter=MEL_BANDS, normalize=True)
    logs = fn.to_decibels(bands, multiplier=math.log(10), reference=1.0, cutoff_db=math.log(1e-20))
    return fn.pad(fn.normalize(logs, axes=[1])), logs.shape()


def make_epoch(settings: Settings) -> RunEpoch:
    graph = pipeline_def(imagenet if settings.workload == "dali" else speech)
    pipeline = graph(
        settings, batch_size=settings.batch_size, num_threads=settings.threads, device_id=None
    )
    pipeline.build()

    def epoch() -> Iterator[tuple[Any, Any]]:
        for _ in range(0, settings.samples, settings.batch_size):
            data, labels = pipeline.run()
            yield np.asarray(data.as_tensor()), labels.as_array()

    return epoch

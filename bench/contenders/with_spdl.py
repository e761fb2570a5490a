"""SPDL: FFmpeg decodes, crops and resizes on a pool of threads."""

import random
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import spdl.io
from spdl.pipeline import PipelineBuilder

from contenders import RunEpoch
from settings import BATCH_SIZE, CROP, SHORTER_SIDE, Settings

VERSION = version("spdl")


def filters(is_training: bool) -> str:
    if is_training:
        area, ratio = random.uniform(0.08, 1), (4 / 3) ** random.uniform(-1, 1)
        width, height = f"sqrt(iw*ih*{area * ratio})", f"sqrt(iw*ih*{area / ratio})"
        place = f"(iw-ow)*{random.random()}:(ih-oh)*{random.random()}"
        crop = f"'min(iw,{width})':'min(ih,{height})':{place}"
    else:
        crop = ":".join([f"'min(iw,ih)*{CROP / SHORTER_SIDE}'"] * 2)
    flip = ",hflip" if is_training and random.random() < 0.5 else ""
    return f"crop={crop},scale={CROP}:{CROP}:flags=bilinear{flip},format=rgb24"


def make_epoch(settings: Settings) -> RunEpoch:
    files = settings.labelled_files()

    def load(file: tuple[str, int]) -> tuple[Any, int]:
        packets = spdl.io.demux_image(file[0])
        return spdl.io.decode_packets(packets, filter_desc=filters(settings.train)), file[1]

    def collate(samples: list[tuple[Any, int]]) -> tuple[Any, Any]:
        frames, labels = zip(*samples, strict=True)
        return spdl.io.to_numpy(spdl.io.convert_frames(list(frames))), labels

    def epoch() -> Iterator[tuple[Any, Any]]:
        builder = PipelineBuilder().add_source(
            random.sample(files, len(files)) if settings.train else files
        )
        builder = builder.pipe(load, concurrency=2 * settings.threads).aggregate(BATCH_SIZE)
        pipeline = builder.pipe(collate).add_sink(3).build(num_threads=settings.threads)
        with pipeline.auto_stop():
            yield from pipeline

    return epoch

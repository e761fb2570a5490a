"""decord, which resizes in the decoder."""

from typing import Any

import decord

from contenders import RunEpoch
from contenders.clip_pool import make_pool_epoch, random_clip
from settings import CROP, Settings

VERSION = decord.__version__


def decode(file: str) -> Any:
    video = decord.VideoReader(file, width=CROP, height=CROP, num_threads=1)
    return video.get_batch(list(random_clip(len(video)))).asnumpy()


def make_epoch(settings: Settings) -> RunEpoch:
    return make_pool_epoch(settings, decode)

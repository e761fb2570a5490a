"""torchcodec, which resizes in the decoder and trusts the header in place of a scan."""

from typing import Any

import torch
import torchcodec
from torchcodec.decoders import VideoDecoder
from torchcodec.transforms import Resize

from contenders import RunEpoch
from contenders.clip_pool import make_pool_epoch, random_clip
from settings import CROP, Settings

VERSION = torchcodec.__version__


def decode(file: str) -> Any:
    video = VideoDecoder(
        file,
        dimension_order="NHWC",
        num_ffmpeg_threads=1,
        seek_mode="approximate",
        transforms=[Resize((CROP, CROP))],
    )
    clip = random_clip(len(video))
    return video.get_frames_in_range(clip.start, clip.stop, clip.step).data.numpy()


def make_epoch(settings: Settings) -> RunEpoch:
    torch.set_num_threads(1)
    return make_pool_epoch(settings, decode)

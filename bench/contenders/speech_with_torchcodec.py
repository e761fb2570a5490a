"""FFmpeg decodes, and resamples with a shorter filter than soxr's."""

import torch
import torchcodec
from torchcodec.decoders import AudioDecoder

from contenders import RunEpoch, torch_speech
from settings import SPEECH_RATE, Settings

VERSION = f"{torch.__version__}, torchcodec {torchcodec.__version__}"


def load(path: str) -> torch.Tensor:
    channels: torch.Tensor = AudioDecoder(path, sample_rate=SPEECH_RATE).get_all_samples().data
    return channels[0]


def make_epoch(settings: Settings) -> RunEpoch:
    return torch_speech.make_speech_epoch(settings, load)

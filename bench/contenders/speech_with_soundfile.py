import soundfile
import soxr
import torch

from contenders import RunEpoch, torch_speech
from settings import SPEECH_RATE, Settings

VERSION = f"{torch.__version__}, soundfile {soundfile.__version__}, soxr {soxr.__version__}"


def load(path: str) -> torch.Tensor:
    return torch.from_numpy(soxr.resample(*soundfile.read(path, dtype="float32"), SPEECH_RATE))


def make_epoch(settings: Settings) -> RunEpoch:
    return torch_speech.make_speech_epoch(settings, load)

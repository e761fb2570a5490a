from typing import Any

import soundfile
import torch
import transformers

from contenders import RunEpoch
from settings import SPEECH_RATE, Settings

VERSION = f"{torch.__version__}, transformers {transformers.__version__}"


def make_epoch(settings: Settings) -> RunEpoch:
    extractor = transformers.WhisperFeatureExtractor()

    def features(path: str) -> torch.Tensor:
        clip, _ = soundfile.read(path, dtype="float32")
        return extractor(clip, sampling_rate=SPEECH_RATE, return_tensors="pt").input_features

    torch.set_num_threads(1)
    paths: Any = settings.files("*.flac")
    loader = torch.utils.data.DataLoader(
        paths,
        settings.batch_size,
        shuffle=True,
        num_workers=settings.threads,
        persistent_workers=True,
        collate_fn=lambda batch: torch.cat([features(path) for path in batch]),
    )
    return lambda: ((batch.numpy(), None) for batch in loader)

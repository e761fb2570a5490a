"""The torch DataLoader over a manifest, with persistent workers that also pad."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from contenders import RunEpoch
from settings import Settings


def make_speech_epoch(settings: Settings, load: Callable[[str], torch.Tensor]) -> RunEpoch:
    def collate(lines: list[dict[str, Any]]) -> tuple[torch.Tensor, torch.Tensor]:
        clips = [load(line["audio_filepath"]) for line in lines]
        lengths = torch.tensor([len(clip) for clip in clips])
        return torch.nn.utils.rnn.pad_sequence(clips, batch_first=True), lengths

    torch.set_num_threads(1)
    manifest = Path(settings.folder, "manifest.json").read_text().splitlines()
    lines: Any = [json.loads(line) for line in manifest]
    loader = torch.utils.data.DataLoader(
        lines,
        settings.batch_size,
        shuffle=True,
        num_workers=settings.threads,
        persistent_workers=True,
        collate_fn=collate,
    )
    return lambda: ((clips.numpy(), lengths.numpy()) for clips, lengths in loader)

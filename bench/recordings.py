"""The datasets of the speech workloads."""

import json
import math
from pathlib import Path

import numpy as np
import soundfile
import soxr

from settings import BATCH_SIZE

DISTINCT_CLIPS = 25
# For each workload: the stored rate, and the least and the most seconds.
SPEECH = {"speech": (44100, 9, 11), "dali-speech": (16000, 9, 11), "mel": (16000, 5, 25)}


def write_speech(folder: Path, recordings: Path, at_least: int, workload: str) -> int:
    """16-bit FLAC clips, cut from the longer recordings, and their manifest."""
    stored_rate, shortest, longest = SPEECH[workload]
    paths = sorted(path for path in recordings.rglob("*") if path.suffix in (".flac", ".wav"))
    stored = [soundfile.read(path, always_2d=True) for path in paths]
    long = [soxr.resample(s[:, 0], rate, stored_rate) for s, rate in stored if len(s) > 10 * rate]
    if not long:
        raise SystemExit(f"there is no recording of over 10 s in {recordings}: see --recordings")
    speech, rng = np.concatenate(long * 2), np.random.default_rng(0)

    count = math.ceil(at_least / BATCH_SIZE) * BATCH_SIZE
    lengths = rng.integers(shortest * stored_rate, longest * stored_rate, DISTINCT_CLIPS)
    with (folder / "manifest.json").open("w") as manifest:
        for number in range(count):
            path, length = folder / f"{number}.flac", lengths[number % DISTINCT_CLIPS]
            if number < DISTINCT_CLIPS:
                start = rng.integers(len(speech) - length)
                # A microphone's hiss, without which upsampled speech would compress too well.
                clip = speech[start : start + length] + rng.normal(0, 3e-4, length)
                soundfile.write(path, clip.clip(-1, 1), stored_rate)
            else:
                path.write_bytes((folder / f"{number % DISTINCT_CLIPS}.flac").read_bytes())
            line = {"audio_filepath": str(path), "duration": length / stored_rate, "text": "words"}
            print(json.dumps(line), file=manifest)
    return count

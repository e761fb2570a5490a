"""Sounds and manifests for the tests."""

import io
import json

import numpy as np
import soundfile


def sound(frames, channels=1, seed=0):
    """A few tones with some noise, as float32 (frames, channels)."""
    rng = np.random.default_rng(seed)
    phases = np.arange(frames)[:, None, None] * rng.uniform(0.01, 0.6, (channels, 3))
    return (np.sin(phases).sum(2) / 5 + rng.normal(0, 0.004, (frames, channels))).astype("f")


def stored(samples, rate, format="WAV", subtype=None, **options):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, subtype, format=format, **options)
    return buffer.getvalue()


def reference(file, dtype="float32"):
    return soundfile.read(io.BytesIO(file), dtype=dtype, always_2d=True)[0]


def manifest(*lines):
    """A line is a dict, or text as it stands."""
    texts = [line if isinstance(line, str) else json.dumps(line) for line in lines]
    return "".join(text + "\n" for text in texts).encode()

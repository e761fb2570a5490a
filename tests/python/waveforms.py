"""Waveforms and manifests for the tests."""

import io
import json

import av
import numpy as np
import soundfile


def waveform(frames, channels=1, seed=0):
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


def written_by_ffmpeg(samples, rate, format, codec, options=(), flags=()):
    buffer = io.BytesIO()
    layout = "mono" if samples.shape[1] == 1 else "stereo"
    with av.open(buffer, "w", format, dict(flags)) as container:
        stream = container.add_stream(codec, rate, dict(options), layout=layout)
        levels = (samples * 32767).astype(np.int16).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(levels, "s16", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


def without_header(mp3):
    return mp3[mp3.index(mp3[:2], 100) :]


def read_by_ffmpeg(file):
    with av.open(io.BytesIO(file)) as container:
        return np.concatenate([frame.to_ndarray() for frame in container.decode(audio=0)], 1).T


def manifest(*lines):
    """A line is a dict, or text as it stands."""
    texts = [line if isinstance(line, str) else json.dumps(line) for line in lines]
    return "".join(text + "\n" for text in texts).encode()

"""Audio ops, for `Dataset.map`. A sound is (samples,) or (samples, channels)."""

from typing import Any

from feedline import _native
from feedline._arguments import integer, number, optional_integer
from feedline._feature import dtype_name
from feedline._op import op

__all__ = ["decode", "resample"]


@op
def decode(
    sample_rate: int | None = None,
    *,
    downmix: bool = True,
    dtype: Any = "float32",
    offset: float = 0,
    duration: float | None = None,
    quality: float = 50,
) -> _native.Op:
    """WAV, FLAC, Ogg, Opus, MP3, SPHERE and more, found by content; with FFmpeg a video's sound.

    Args:
        sample_rate: Resamples to this rate. Without it, each file keeps its own.
        downmix: Takes the mean of the channels, and leaves out their axis.
        dtype: "float32" from -1 to 1, or "int16" or "int32" at the type's full scale.
        offset: Where the stretch to decode starts, in seconds.
        duration: Its length in seconds. It is cut at the file's end.
        quality: As for `resample`.
    """
    return _native.audio_decode(
        optional_integer("sample_rate", sample_rate, bits=32),
        bool(downmix),
        dtype_name(dtype),
        number("offset", offset),
        None if duration is None else number("duration", duration),
        number("quality", quality),
    )


@op
def resample(sample_rate: int, *, input_rate: int | None = None, quality: float = 50) -> _native.Op:
    """Changes the rate: n samples become ceil(n * sample_rate / input_rate).

    Args:
        sample_rate: The new rate, in hertz. A field `sample_rate` is brought up to date.
        input_rate: Needed only if neither the schema, a `decode` just before, nor a field
            `sample_rate` tells it.
        quality: From 0 to 100. Below 25 is soxr's low quality, below 50 medium, below 75 high,
            then very high.
    """
    return _native.audio_resample(
        integer("sample_rate", sample_rate, bits=32),
        optional_integer("input_rate", input_rate, bits=32),
        number("quality", quality),
    )

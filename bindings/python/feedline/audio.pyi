# tools/op_stubs.py writes this file from the ops' option tables.

from typing import Any

from feedline._op import Op

__all__ = [
    "decode",
    "resample",
]

def decode(
    sample_rate: int | None = None,
    *,
    downmix: bool = True,
    dtype: Any = "float32",
    offset: float = 0,
    duration: float | None = None,
    quality: float = 50,
) -> Op:
    """Decodes WAV, FLAC, Ogg, Opus, MP3, SPHERE and more, and with FFmpeg a video's audio.

    Args:
        sample_rate: Resamples to this rate, in hertz. Without it, each file keeps its own.
        downmix: Takes the mean of the channels, and leaves out their axis.
        dtype: "float32" from -1 to 1, or "int16" or "int32" at the type's full scale.
        offset: Where the part to decode starts, in seconds.
        duration: The length of that part in seconds. It is cut at the file's end.
        quality: The quality of resampling, from 0 to 100. Below 25 is soxr's low quality, below 50
            medium, below 75 high, and the rest very high.
    """

def resample(
    sample_rate: int,
    *,
    input_rate: int | None = None,
    quality: float = 50,
) -> Op:
    """Changes the rate: n samples become ceil(n * sample_rate / input_rate).

    Args:
        sample_rate: The new rate, in hertz. A field `sample_rate` is brought up to date.
        input_rate: The old rate. It is needed only if neither the schema, a `decode` just before,
            nor a field `sample_rate` tells it.
        quality: The quality of resampling, from 0 to 100. Below 25 is soxr's low quality, below 50
            medium, below 75 high, and the rest very high.
    """

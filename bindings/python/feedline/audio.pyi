# tools/op_stubs.py writes this file from the ops' option tables.

from collections.abc import Sequence
from typing import Any, Literal

from feedline._op import Op

__all__ = [
    "decode",
    "log_mel",
    "pad_or_trim",
    "random_crop",
    "resample",
    "spec_augment",
    "spectrogram",
    "speed_perturb",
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

def pad_or_trim(
    samples: int,
) -> Op:
    """Cuts audio to a length, or adds silence at its end.

    Args:
        samples: The result's length.
    """

def random_crop(
    samples: int,
) -> Op:
    """Cuts a stretch out at a random place. Audio that is too short gets silence at its end.

    Args:
        samples: The result's length.
    """

def speed_perturb(
    factors: float | Sequence[float],
) -> Op:
    """Plays audio faster or slower, which changes its pitch too. The rate stays.

    Args:
        factors: One of these is drawn, such as (0.9, 1, 1.1). n samples become ceil(n / factor).
    """

def spectrogram(
    n_fft: int = 400,
    win_length: int | None = None,
    hop_length: int | None = None,
    *,
    power: float = 2.0,
    center: bool = True,
) -> Op:
    """Computes a spectrogram of (frequencies, frames), as torchaudio does.

    Args:
        n_fft: The transform's size, which need not be a power of 2.
        win_length: The length of the Hann window. By default, `n_fft`.
        hop_length: The distance between frames. By default, half of the window.
        power: 2 gives powers, and 1 magnitudes.
        center: Centres each frame on its sample, and mirrors the audio at its ends.
    """

def log_mel(
    n_mels: int = 80,
    style: Literal["whisper", "kaldi", "torchaudio"] = "whisper",
    *,
    n_fft: int | None = None,
    win_length: int | None = None,
    hop_length: int | None = None,
    f_min: float | None = None,
    f_max: float | None = None,
    snip_edges: bool = True,
    dither: float = 0.0,
    scale: float | None = None,
    sample_rate: int | None = None,
) -> Op:
    """Computes log-mel features.

    Whisper's are (mels, frames), and need 16 kHz. Its models take 30 s, so put
    `pad_or_trim(480000)` before it. Kaldi's are (frames, mels). torchaudio's are (mels, frames),
    in decibels.

    Args:
        n_mels: The number of bands.
        style: Whose features: Whisper's, Kaldi's fbank, or torchaudio's MelSpectrogram and
            AmplitudeToDB.
        n_fft: The transform's size. By default 400, or for Kaldi the power of 2 that holds the
            window.
        win_length: The window's length in samples. By default `n_fft`, or for Kaldi 25 ms.
        hop_length: The distance between frames. By default 10 ms, or for torchaudio half of the
            window.
        f_min: The lowest frequency. By default 0, or for Kaldi 20 Hz.
        f_max: The highest frequency. By default, half of the rate.
        snip_edges: For Kaldi: takes only frames that lie within the audio. Lhotse has False.
        dither: For Kaldi: the deviation of noise that is added after `scale`.
        scale: For Kaldi: the value of a full-scale sample. By default 32768. Lhotse has 1.
        sample_rate: The input's rate. It is needed only if the schema does not tell it.
    """

def spec_augment(
    n_time_masks: int = 2,
    time_mask_param: int = 100,
    n_freq_masks: int = 2,
    freq_mask_param: int = 27,
    *,
    p: float = 1.0,
    zero_masking: bool = False,
    time_axis: int | None = None,
) -> Op:
    """Covers random stretches of a spectrogram's time and frequency, as torchaudio does.

    Args:
        n_time_masks: The number of stretches of time.
        time_mask_param: Each has fewer frames than this.
        n_freq_masks: The number of stretches of frequency.
        freq_mask_param: Each has fewer bands than this.
        p: The greatest share of its axis that one stretch may cover.
        zero_masking: Covers with 0, and not with the mean.
        time_axis: The axis of the frames. It is needed only if no op before this one made them.
    """

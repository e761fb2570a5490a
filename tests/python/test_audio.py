"""`fl.audio`, against soundfile, soxr and FFmpeg."""

import math
import pickle
import struct

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import feedline as fl
from images import encode, make_image
from support import apply
from waveforms import read_by_ffmpeg, reference, stored, waveform, without_header, written_by_ffmpeg

decode, resample = fl.audio.decode, fl.audio.resample


def decoded(file, **options):
    return apply(file, decode(downmix=False, **options))


def test_real_files_equal_soundfile(data):
    files = [path for path in (data / "audio").rglob("*.*") if path.suffix != ".txt"]
    assert len(files) >= 20
    for path in files:
        # The lossy decoders work in floats, which two builds round differently.
        tolerance = 2e-6 if path.suffix in (".mp3", ".opus") else 0
        file = path.read_bytes()
        np.testing.assert_allclose(decoded(file), reference(file), 0, tolerance, err_msg=path.name)


@pytest.mark.parametrize(
    ("format", "subtype", "tolerance"),
    [
        *[("WAV", subtype, 0) for subtype in ("PCM_U8", "PCM_24", "FLOAT", "ULAW", "IMA_ADPCM")],
        *[("FLAC", subtype, 0) for subtype in ("PCM_S8", "PCM_16", "PCM_24")],
        *[(format, "PCM_16", 0) for format in ("WAV", "NIST", "AIFF", "RF64", "W64", "CAF", "AU")],
        ("OGG", "VORBIS", 2e-6),
        ("MP3", "MPEG_LAYER_III", 2e-6),
        # After a seek, Opus only converges on what a straight decode gives.
        ("OGG", "OPUS", 0.02),
    ],
)
def test_a_stretch_is_that_part_of_the_whole(format, subtype, tolerance):
    file = stored(waveform(48000, 2), 16000, format, subtype)
    whole = reference(file)
    for first, count in [(0, 48000), (0, 5), (1, 4096), (4096, 9000), (33333, 99999), (47999, 1)]:
        got = decoded(file, offset=(first + 0.5) / 16000, duration=(count + 0.5) / 16000)
        np.testing.assert_allclose(got, whole[first : first + count], 0, tolerance)
    assert decoded(file, duration=0).shape == (0, 2)
    with pytest.raises(fl.DataError, match="offset of 4 s lies past"):
        decoded(file, offset=4)


@given(
    frames=st.integers(1, 40000),
    channels=st.sampled_from([1, 2, 2, 3, 8]),
    level=st.sampled_from([0, 0.3, 0.6, 1]),
    kind=st.sampled_from(["tones", "noise", "silence", "clicks", "coarse", "opposed", "same"]),
    start=st.floats(0, 0.99),
)
def test_flac_is_exact(frames, channels, level, kind, start):
    rng, tones = np.random.default_rng(frames), waveform(frames, channels)
    samples = {
        "tones": tones,
        "noise": rng.uniform(-1, 1, tones.shape),
        "silence": np.full(tones.shape, -0.25),
        "clicks": (rng.random(tones.shape) < 0.003) * 0.99,
        "coarse": np.round(tones * 64) / 64,
        "opposed": np.clip(9 * tones[:, :1], -1, 1) * (-1) ** np.arange(channels),
        "same": tones[:, :1] + tones / 500 * np.arange(channels),
    }[kind]
    file = stored(samples, 8000, "FLAC", "PCM_16", compression_level=level)
    first = int(start * frames)
    assert np.array_equal(decoded(file), reference(file))
    assert np.array_equal(decoded(file, offset=(first + 0.5) / 8000), reference(file)[first:])


@settings(max_examples=20)
@given(
    level=st.sampled_from(["0", "5", "12"]),
    block=st.sampled_from(["16", "192", "1000", "4608"]),
    stereo=st.sampled_from(["indep", "left_side", "right_side", "mid_side"]),
)
def test_flac_from_another_encoder(level, block, stereo):
    options = {"compression_level": level, "frame_size": block, "ch_mode": stereo}
    samples = np.clip(3 * waveform(12000, 2), -1, 1)
    file = written_by_ffmpeg(samples, 11111, "flac", "flac", options)
    assert np.array_equal(decoded(file, dtype="int16"), (samples * 32767).astype(np.int16))


def test_a_changed_byte_of_a_flac_is_never_misread():
    file = stored(waveform(14000), 16000, "FLAC", "PCM_16")
    rng = np.random.default_rng(0)
    for at in rng.integers(file.index(b"\xff\xf8", 42), len(file), 150):
        damaged = bytearray(file)
        damaged[at] ^= 1 << rng.integers(8)
        with pytest.raises(fl.DataError, match="damaged"):
            decoded(bytes(damaged))


def test_only_the_stretch_is_decoded():
    file = bytearray(stored(waveform(200000), 8000, "FLAC", "PCM_16"))
    whole = reference(bytes(file))
    file[1000] ^= 1
    file[-100] ^= 1
    assert np.array_equal(decoded(bytes(file), offset=10, duration=1), whole[80000:88000])


@pytest.mark.parametrize("format", ["WAV", "AIFF", "NIST", "FLAC", "MP3", "OGG"])
def test_a_file_that_is_cut_short(format):
    file = stored(waveform(128000), 16000, format)
    for size in len(file) // 2, len(file) - 300:
        with pytest.raises(fl.DataError, match="cut short"):
            decoded(file[:size])
    assert len(decoded(file[: len(file) // 2], duration=0.5)) == 8000


@pytest.mark.parametrize("size", [0, 8036, 8044, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_whose_writer_did_not_know_its_size(size):
    file = stored(waveform(4000), 8000)
    streamed = file[:40] + struct.pack("<I", size) + file[44:]
    assert np.array_equal(decoded(streamed), reference(file))


@pytest.mark.parametrize("frames", [0, 100])
def test_tags_after_a_wavs_samples_are_no_samples(frames):
    assert len(decoded(stored(waveform(frames), 8000) + b"LIST\4\0\0\0INFO")) == frames


def test_a_flac_whose_writer_did_not_know_its_length():
    file = stored(waveform(70000), 8000, "FLAC")
    streamed = file[:22] + bytes(4) + file[26:]
    assert np.array_equal(decoded(streamed), reference(file))
    assert np.array_equal(decoded(streamed, offset=2, duration=1), reference(file)[16000:24000])


def test_an_mp3_of_variable_rate_without_a_header_is_whole(capfd):
    # It starts loud, so a guess from its first frame falls far short.
    samples = waveform(80000) * (np.arange(80000) < 8000)[:, None]
    file = stored(samples, 16000, "MP3", bitrate_mode="VARIABLE", compression_level=0)
    file = without_header(file)
    assert len(reference(file)) < 70000
    capfd.readouterr()
    np.testing.assert_allclose(decoded(file), read_by_ffmpeg(file), 0, 1e-4)
    np.testing.assert_allclose(decoded(file, offset=0.25), decoded(file)[4000:], 0, 2e-6)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("states_length", [True, False])
def test_what_lies_around_an_mp3_changes_nothing(states_length):
    file = stored(waveform(20000), 16000, "MP3")
    file = file if states_length else without_header(file)
    tag = b"ID3\3\0\0\0\0\1\0" + bytes(128)
    for padded in tag + file + b"TAG" + bytes(125), tag + bytes(99) + file, file + bytes(5000):
        assert np.array_equal(decoded(padded), decoded(file))
    assert len(decoded(file + tag + file)) >= 2 * len(decoded(file))


@pytest.mark.parametrize("codec", ["VORBIS", "OPUS"])
def test_no_stretch_of_an_ogg_is_misplaced(codec):
    file = stored(waveform(160000), 16000, "OGG", codec)
    whole, middle = decoded(file), len(file) // 2
    assert np.array_equal(decoded(file + b"TAG" + bytes(125)), whole)
    damaged, refused = file[:middle] + bytes(900) + file[middle + 900 :], 0
    for first in range(0, 160000, 4000):
        options, wanted = {"offset": first / 16000, "duration": 0.25}, whole[first : first + 4000]
        assert np.abs(decoded(file, **options) - wanted).max() < 0.02
        try:
            assert np.abs(decoded(damaged, **options) - wanted).max() < 0.02
        except fl.DataError:
            refused += 1
    assert 0 < refused < 40


@pytest.mark.parametrize("kind", ["MP3", "bare MP3", "VORBIS", "OPUS"])
def test_a_gap_in_a_lossy_stream_is_an_error(kind):
    file = stored(waveform(128000), 16000, *(["MP3"] if "MP3" in kind else ["OGG", kind]))
    file = without_header(file) if kind == "bare MP3" else file
    middle = len(file) // 2
    for options in {}, {"offset": 1, "duration": 4}:
        with pytest.raises(fl.DataError, match="damaged"):
            decoded(file[:middle] + bytes(900) + file[middle + 900 :], **options)


@pytest.mark.parametrize(
    ("format", "codec"), [("mp4", "aac"), ("adts", "aac"), ("webm", "libopus")]
)
def test_other_formats_go_through_ffmpeg(format, codec):
    file = written_by_ffmpeg(waveform(96000, 2), 48000, format, codec)
    whole, theirs = decoded(file), read_by_ffmpeg(file)
    # Releases of FFmpeg differ in whether they drop the encoder's padding at the end.
    assert len(whole) >= 96000 and abs(len(whole) - len(theirs)) < 1024
    np.testing.assert_allclose(whole[:96000], theirs[:96000], 0, 1e-4)
    part = decoded(file, offset=1, duration=0.5)
    assert part.shape == (24000, 2) and np.abs(part - whole[48000:72000]).mean() < 0.01


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "an HTML page"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (encode(make_image()), "a PNG image"),
        (b"#EXTM3U\n#EXTINF:1,\nother.wav\n", "text that begins"),
        (bytes(range(200)), "begins with the bytes 00 01"),
    ],
    ids=range(6),
)
def test_what_is_not_audio_is_named(file, cause):
    with pytest.raises(fl.DataError, match=cause):
        decoded(file)


@given(format=st.sampled_from(["WAV", "FLAC", "OGG", "MP3", "NIST", "AIFF"]), seed=st.integers(0))
def test_damage_gives_audio_or_a_data_error(format, seed):
    file, rng = bytearray(stored(waveform(6000), 8000, format)), np.random.default_rng(seed)
    for at in rng.integers(0, rng.choice([64, len(file)]), 3):
        file[at] = rng.integers(256)
    fl.configure(max_sample_bytes="8MiB")
    try:
        assert apply(bytes(file), decode(sample_rate=4000)).ndim == 1
    except fl.DataError as error:
        assert str(error).startswith("sample 0: ")


def test_audio_past_the_limit_is_refused():
    silence = stored(np.zeros((400000, 1)), 8000, "FLAC")
    fl.configure(max_sample_bytes="1MiB")
    with pytest.raises(fl.DataError, match="max_sample_bytes"):
        decoded(silence)
    assert len(decoded(silence, duration=1)) == 8000


@pytest.mark.parametrize("channels", [1, 2, 5])
def test_downmix_and_types(channels):
    file = stored(waveform(3000, channels), 8000)
    np.testing.assert_allclose(apply(file, decode()), reference(file).mean(1), 0, 1e-7)
    for dtype in "int16", "int32":
        assert np.array_equal(decoded(file, dtype=dtype), reference(file, dtype))
    loud = stored(np.array([[2.0], [-2.0], [np.nan]]), 8000, "WAV", "FLOAT")
    assert decoded(loud, dtype="int16").ravel().tolist() == [32767, -32768, 0]


@given(
    frames=st.integers(0, 20000),
    channels=st.integers(1, 3),
    rates=st.permutations([8000, 16000, 22050, 44100, 48000, 12345]),
    quality=st.sampled_from([(0, "LQ"), (25, "MQ"), (50, "HQ"), (100, "VHQ")]),
)
def test_resampling_equals_soxr(frames, channels, rates, quality):
    old, new, samples = *rates[:2], waveform(frames, channels)
    got = apply(samples, resample(new, input_rate=old, quality=quality[0]))
    assert got.shape == (math.ceil(frames * new / old), channels)
    theirs = soxr.resample(np.pad(samples, [(0, 20), (0, 0)]), old, new, quality[1])
    np.testing.assert_allclose(got, theirs[: len(got)], 0, 2e-6)


def test_a_tone_keeps_its_pitch_and_phase():
    def tone(rate):
        return np.sin(2 * np.pi * 440 * np.arange(rate) / rate) / 2

    levels = apply((tone(44100) * 32768).astype(np.int16), resample(16000, input_rate=44100))
    assert levels.dtype == np.int16
    np.testing.assert_allclose(levels[200:-200] / 32768, tone(16000)[200:-200], 0, 1e-4)


def test_decode_then_resample_with_rates_that_differ():
    rates = [8000, 16000, 44100]
    files = fl.readers.python([stored(waveform(rate), rate) for rate in rates])
    wanted = [
        soxr.resample(reference(bytes(file))[:, 0], rate, 16000)
        for file, rate in zip(files.column("data"), rates, strict=True)
    ]
    for ds in (
        files.map("data", decode(), resample(16000)),
        files.map("data", decode()).map("data", resample(16000)),
        files.map("data", decode(sample_rate=16000)),
        files.map("data", decode(16000)).cache().map("data", resample(16000)),
    ):
        np.testing.assert_allclose(pickle.loads(pickle.dumps(ds)).column("data"), wanted, 0, 2e-6)
    twice = files.map("data", decode(), resample(16000), resample(8000))
    assert [len(samples) for samples in twice.column("data")] == [8000] * 3
    cut = files.map("data", decode(), fl.array.slice(0, 441), resample(16000))
    assert [len(samples) for samples in cut.column("data")] == [882, 441, 160]
    with pytest.raises(fl.OptionError, match="the input's rate is 16000"):
        files.map("data", decode(16000), resample(8000, input_rate=44100))


@pytest.mark.parametrize(
    "make",
    [
        lambda: decode(0),
        lambda: decode(dtype="uint8"),
        lambda: decode(offset=-1),
        lambda: decode(duration=float("nan")),
        lambda: resample(-8000),
        lambda: resample(8000, quality=101),
        lambda: apply(b"bytes", resample(8000, input_rate=16000)),
        lambda: apply(np.zeros(5), decode()),
    ],
)
def test_wrong_calls(make):
    with pytest.raises(fl.OptionError):
        make()

"""Audio files that were joined, wrapped or damaged, and stretches of long recordings."""

import io
import re
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

import feedline as fl
from support import apply, write
from waveforms import (
    manifest,
    read_by_ffmpeg,
    reference,
    stored,
    waveform,
    without_header,
    written_by_ffmpeg,
)


def decoded(file, **options):
    return apply(file, fl.audio.decode(downmix=False, **options))


def pages(ogg):
    return [b"OggS" + page for page in ogg.split(b"OggS")[1:]]


def with_long_tags(samples, codec):
    buffer = io.BytesIO()
    with soundfile.SoundFile(buffer, "w", 16000, 1, codec, format="OGG") as file:
        file.comment, file.title, file.artist = "c" * 1500, "t" * 1500, "a" * 1500
        file.album, file.genre = "b" * 1500, "g" * 1500
        file.write(samples)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", [("OGG", "VORBIS"), ("OGG", "OPUS"), ("WAV", "PCM_U8")])
def test_files_that_were_joined_with_cat(kind):
    a, b = (stored(waveform(frames, seed=frames), 16000, *kind) for frames in (20001, 9000))
    whole = np.concatenate([reference(part) for part in (a, b, a, a)])
    np.testing.assert_allclose(decoded(a + b + a + a), whole, 0, 2e-6)
    for first in 0, 19000, 20001, 28000, 60000:
        part = decoded(a + b + a + a, offset=first / 16000, duration=1)
        np.testing.assert_allclose(part, whole[first : first + 16000], 0, 0.02)
    with pytest.raises(fl.DataError, match="16000 Hz to 1 at 8000 Hz at sample 20001"):
        decoded(a + stored(waveform(900), 8000, *kind))
    with pytest.raises(fl.DataError, match="cut short"):
        decoded(a + b[:-200])


@pytest.mark.parametrize(
    ("format", "subtype"),
    [("FLAC", "PCM_24"), ("AU", "PCM_16"), ("AIFF", "PCM_16"), ("CAF", "FLOAT")],
)
def test_other_joined_files_are_not_taken_for_the_first(format, subtype):
    file = stored(waveform(9000), 16000, format, subtype)
    assert len(decoded(file)) == 9000
    with pytest.raises(fl.DataError, match=f"file begins at byte {len(file)}"):
        decoded(file + file)


def test_joined_flac_files_are_not_taken_for_the_first():
    file = stored(waveform(9000), 16000, "FLAC")
    with pytest.raises(fl.DataError, match=f"another FLAC file begins at byte {len(file)}"):
        decoded(file + file)


@pytest.mark.parametrize("codec", ["VORBIS", "OPUS"])
def test_no_page_of_an_ogg_with_long_tags_is_lost_unseen(codec):
    file = with_long_tags(waveform(160000), codec)
    whole, parts = reference(file), pages(file)
    for lost in range(1, len(parts) - 1):
        damaged = b"".join(parts[:lost] + parts[lost + 1 :])
        with pytest.raises(fl.DataError, match="damaged"):
            decoded(damaged)
        for first in range(0, 160000, 20000):
            try:
                part = decoded(damaged, offset=first / 16000, duration=0.25)
            except fl.DataError:
                continue
            np.testing.assert_allclose(part, whole[first : first + 4000], 0, 0.02)


def test_a_chain_that_has_lost_the_start_of_a_link():
    a, b = (stored(waveform(20000, seed=seed), 16000, "OGG") for seed in (1, 2))
    for rest in b"".join(pages(b)[1:]), b[:20] + b"?" + b[21:]:
        with pytest.raises(fl.DataError, match="damaged"):
            decoded(a + rest)


def in_wav(mp3):
    format = struct.pack("<HHIIHHHHIHHH", 0x55, 1, 16000, 4000, 1, 0, 12, 1, 2, 144, 1, 1393)
    body = b"WAVEfmt " + struct.pack("<I", len(format)) + format
    body += b"data" + struct.pack("<I", len(mp3)) + mp3 + bytes(len(mp3) % 2)
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.mark.parametrize("loud_half", [0, 1])
def test_mp3_inside_a_wav(loud_half, capfd):
    # A guess of the length from the first frame is far too short, or far too long.
    samples = waveform(48000) * (np.arange(48000) // 24000 == loud_half)[:, None]
    file = in_wav(
        without_header(stored(samples, 16000, "MP3", bitrate_mode="VARIABLE", compression_level=0))
    )
    whole = read_by_ffmpeg(file)
    capfd.readouterr()
    np.testing.assert_allclose(decoded(file), whole, 0, 1e-4)
    np.testing.assert_allclose(decoded(file, offset=1, duration=1), whole[16000:32000], 0, 1e-4)
    with pytest.raises(fl.DataError, match="cut short"):
        decoded(file[: len(file) // 2])
    assert capfd.readouterr().err == ""


def bytes_read():
    return int(re.search(r"rchar: (\d+)", Path("/proc/self/io").read_text())[1])


LONG = {
    "mp3": lambda samples: stored(
        samples, 48000, "MP3", bitrate_mode="CONSTANT", compression_level=0
    ),
    "webm": lambda samples: written_by_ffmpeg(
        samples, 48000, "webm", "libopus", {"b": "256k", "compression_level": "0"}
    ),
    "live.webm": lambda samples: written_by_ffmpeg(
        samples, 48000, "webm", "libopus", {"b": "256k", "compression_level": "0"}, {"live": "1"}
    ),
    "mka": lambda samples: written_by_ffmpeg(samples, 48000, "matroska", "flac"),
    "ac3": lambda samples: written_by_ffmpeg(samples, 48000, "ac3", "ac3", {"b": "320k"}),
    "ts": lambda samples: written_by_ffmpeg(samples, 48000, "mpegts", "mp2", {"b": "384k"}),
    "m4a": lambda samples: written_by_ffmpeg(samples, 48000, "mp4", "alac"),
}


@pytest.mark.parametrize("ending", LONG)
def test_a_late_stretch_costs_no_more_than_an_early_one(tmp_path, ending):
    file = LONG[ending](np.tile(waveform(6 * 48000 + 77), (10, 1)))
    offsets = [30.0, 3.01, 57.345, 0.1, 17.5]
    lines = [
        {"audio_filepath": f"a.{ending}", "offset": at, "duration": 0.5, "text": ""}
        for at in offsets
    ]
    ds = fl.open(write(tmp_path, {f"a.{ending}": file, "a.json": manifest(*lines)}) / "a.json")
    whole, costs = decoded(file)[:, 0], []
    for index, offset in enumerate(offsets):
        before, first = bytes_read(), round(offset * 48000)
        part = ds[index]["audio"]
        costs.append(bytes_read() - before)
        np.testing.assert_allclose(part, whole[first : first + 24000], 0, 2e-3)
    assert costs[2] < costs[1] + len(file) / 4

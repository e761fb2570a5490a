"""A video clip comes with the sound of its own span."""

import numpy as np
import pytest

import feedline as fl
from support import error
from videos import write_film, write_video
from waveforms import waveform

RATE = 16000
SOUND = waveform(2 * RATE)


@pytest.mark.parametrize(
    ("name", "codec", "delay", "limit"),
    [("a.mkv", "flac", 0, 1e-4), ("a.mkv", "flac", 8000, 1e-4), ("a.mp4", "aac", 0, 0.02)],
)
def test_the_sound_is_that_of_the_clips_span(tmp_path, name, codec, delay, limit):
    path = write_film(tmp_path / name, SOUND, RATE, codec, delay)
    clips = fl.readers.video(path, sequence_length=4, stride=2, step=5, audio=True)
    expected = np.pad(SOUND[:, 0], (delay, 0))
    for clip in clips[:8]:
        start = round(clip["timestamps"][0] * RATE)
        assert clip["sample_rate"] == RATE
        assert error(clip["audio"], expected[start : start + RATE * 8 // 25]).mean() < limit


def test_with_both_rates_clips_are_stacked_and_give_features(tmp_path):
    path = write_film(tmp_path / "a.mp4", SOUND, RATE)
    clips = fl.readers.video(path, sequence_length=5, fps=10, audio=True, sample_rate=8000)
    features = clips.map("audio", fl.audio.log_mel(20, "kaldi"), to="fbank")
    (batch,) = fl.Loader(features, 4)
    assert batch["audio"].shape == (4, 4000) and batch["fbank"].shape == (4, 48, 20)


def test_a_video_without_sound_is_a_bad_sample(tmp_path):
    clips = fl.readers.video(write_video(tmp_path / "mute.mp4"), sequence_length=2, audio=True)
    with pytest.raises(fl.DataError, match=r"mute\.mp4.*audio"):
        clips[0]

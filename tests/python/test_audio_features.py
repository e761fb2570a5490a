"""Features and augmentation of speech, against transformers, Kaldi and torchaudio."""

import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchaudio import transforms
from transformers import WhisperFeatureExtractor

import feedline as fl
from feedline import array, audio
from support import apply, draws, error
from vision import assert_same_distribution
from waveforms import stored, waveform

SOUND = waveform(20_000)[:, 0]


@pytest.mark.parametrize("n_mels", [80, 128])
@pytest.mark.parametrize("samples", [1, 20_000, 479_900, 500_000])
def test_whispers_features(n_mels, samples):
    sound = waveform(samples)[:, 0]
    file = stored(sound, 16000, subtype="FLOAT")
    ours = apply(file, audio.decode(16000), audio.pad_or_trim(480_000), audio.log_mel(n_mels))
    # Its NumPy form computes in float64. Its torch form is itself 1.2e-4 away from that.
    padded = np.pad(sound, (0, 480_000))[None, :480_000]
    (theirs,) = WhisperFeatureExtractor(n_mels)._np_extract_fbank_features(padded, "cpu")
    assert error(ours, theirs).max() < 1e-4


@pytest.mark.parametrize("snip_edges", [True, False])
@pytest.mark.parametrize(("rate", "n_mels"), [(16000, 80), (8000, 23), (44100, 40)])
@pytest.mark.parametrize("samples", [300, 20_000])
def test_kaldis_features(snip_edges, rate, n_mels, samples):
    options = kaldi.FbankOptions()
    frames = options.frame_opts
    frames.dither, frames.snip_edges, frames.samp_freq = 0, snip_edges, rate
    options.mel_opts.num_bins = n_mels
    fbank = kaldi.OnlineFbank(options)
    fbank.accept_waveform(rate, (SOUND[:samples] * 32768).tolist())
    fbank.input_finished()
    theirs = np.reshape([fbank.get_frame(i) for i in range(fbank.num_frames_ready)], (-1, n_mels))
    op = audio.log_mel(n_mels, "kaldi", snip_edges=snip_edges, sample_rate=rate)
    assert error(apply(SOUND[:samples], op), theirs).max(initial=0) < 2e-3


@pytest.mark.parametrize(
    "options",
    [{}, {"n_fft": 1024, "win_length": 700, "hop_length": 256, "f_min": 50, "f_max": 7000}],
)
def test_torchaudios_features(options):
    powers = transforms.MelSpectrogram(22050, n_mels=64, **options)(torch.tensor(SOUND))
    ours = apply(SOUND, audio.log_mel(64, "torchaudio", sample_rate=22050, **options))
    assert error(ours, transforms.AmplitudeToDB()(powers).numpy()).max() < 5e-3


@given(st.integers(4, 600), st.floats(0.5, 1), st.integers(20, 300), st.booleans(), st.booleans())
def test_spectrogram(n_fft, share, hop, is_power, center):
    sizes, options = (n_fft, int(n_fft * share), hop), {"power": 1 + is_power, "center": center}
    theirs = transforms.Spectrogram(*sizes, **options)(torch.tensor(SOUND[:2000])).numpy()
    ours = apply(SOUND[:2000], audio.spectrogram(*sizes, **options))
    assert error(ours, theirs).max() < 1e-5 * theirs.max()


def test_integers_are_taken_at_full_scale():
    file = stored(SOUND, 16000)
    floats, integers = (
        apply(file, audio.decode(16000, dtype=dtype), audio.log_mel()) for dtype in ("f", "int16")
    )
    assert np.array_equal(floats, integers)


def test_features_need_one_channel_and_the_right_rate():
    file = stored(waveform(800, 2), 8000)
    with pytest.raises(fl.OptionError, match="need 16 kHz, and the audio has 8000"):
        apply(file, audio.decode(8000), audio.log_mel())
    with pytest.raises(fl.OptionError, match="one known rate"):
        apply(file, audio.decode(), audio.log_mel())
    with pytest.raises(fl.OptionError, match="downmix=True"):
        apply(file, audio.decode(16000, downmix=False), audio.log_mel())
    with pytest.raises(fl.OptionError, match="no longer time"):
        apply(file, audio.decode(16000), audio.log_mel(), audio.pad_or_trim(9))


@pytest.mark.parametrize("options", [{}, {"p": 0.1, "zero_masking": True}])
def test_spec_augment_draws_like_torchaudio(options):
    def measured(masked):
        covered = masked != levels
        fill = 0 if options else levels.mean()
        np.testing.assert_allclose(masked[covered], fill, atol=1e-6)
        frames, bands = covered.all(0), covered.all(1)
        return [frames.sum(), bands.sum(), frames.argmax(), bands.argmax()]

    torch.manual_seed(0)
    levels = np.random.default_rng(0).uniform(1, 2, (40, 150)).astype("f")
    ours = draws(levels, audio.spec_augment(2, 30, 1, 12, time_axis=1, **options), count=800)
    transform = transforms.SpecAugment(2, 30, 1, 12, **options)
    theirs = [transform(torch.tensor(levels)).numpy() for _ in ours]
    assert_same_distribution(list(map(measured, ours)), list(map(measured, theirs)))


@pytest.mark.parametrize(
    ("style", "more", "time_axis"),
    [("whisper", [], 1), ("kaldi", [array.standardize(0)], 0), ("kaldi", [array.transpose()], 1)],
)
def test_spec_augment_knows_which_axis_is_time(style, more, time_axis):
    features = [audio.log_mel(style=style, sample_rate=16000), *more]
    covered = apply(SOUND, *features, audio.spec_augment(3, 20, 0, zero_masking=True)) == 0
    assert covered.all(1 - time_axis).any() and not covered.all(time_axis).any()


def test_speed_perturb():
    tone = np.sin(np.arange(8000) / 9).astype("f")
    results = {len(r): r for r in draws(tone, audio.speed_perturb((0.9, 1, 1.1)), count=30)}
    assert len(results) == 3
    for factor in 0.9, 1, 1.1:
        theirs = transforms.Speed(16000, factor)(torch.tensor(tone))[0].numpy()
        assert error(results[len(theirs)], theirs)[200:-200].max() < 2e-3


def test_cutting_and_padding():
    stereo = np.arange(10, dtype=np.int16).reshape(5, 2)
    assert np.array_equal(apply(stereo, audio.pad_or_trim(3)), stereo[:3])
    for op in audio.pad_or_trim(7), audio.random_crop(7):
        assert np.array_equal(apply(stereo, op), np.pad(stereo, [(0, 2), (0, 0)]))
    crops = {crop.tobytes() for crop in draws(stereo, audio.random_crop(3), count=40)}
    assert crops == {stereo[i : i + 3].tobytes() for i in range(3)}

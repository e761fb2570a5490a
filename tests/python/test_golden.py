"""Mapped pipelines give the bytes that they gave before. A change of pixels that is meant is stored
again with `python test_golden.py DATA_FOLDER`."""

import contextlib
import hashlib
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import feedline as fl
from feedline import array, audio, video
from feedline import image as im
from scenes import coco

DIGESTS = Path(__file__).with_name("golden.json")
TRAIN = im.random_resized_crop(48), im.random_flip()


def photos(data):
    return fl.open(data / "photos")[:6]


def decoded(data):
    return photos(data).map("image", im.decode())


def files(*paths):
    return fl.readers.python([{"file": path.read_bytes()} for path in paths])


def recordings(data):
    names = "lhotse/stereo.wav", "torchcodec/sine_mono_s24.wav", "tfio/ZASFX_ADSR_no_sustain.flac"
    return files(*(data / "audio" / name for name in names))


def clips(data):
    return fl.readers.video(data / "video/tfio/small.mp4", sequence_length=2)[:3]


def scenes(**options):
    return coco(Path(tempfile.mkdtemp(dir=".")), pixelwise_masks=True, **options)


def pixels():
    values = np.random.default_rng(0).integers(0, 256, (5, 20, 24, 3), np.uint8)
    return fl.readers.python([{"image": value} for value in values])


def sometimes(*ops):
    return fl.random_apply(list(ops), p=0.5)


def noisy(sample, rng):
    return sample | {"noise": rng.integers(1000)}


PIPELINES = {
    "train": lambda data: photos(data).map("image", im.decode(), *TRAIN, im.normalize(0.5, 0.2)),
    "train in three maps": lambda data: decoded(data).map("image", TRAIN[0]).map("image", TRAIN[1]),
    "validation": lambda data: decoded(data).map("image", im.resize(40), im.center_crop(32)),
    "two resizes": lambda data: decoded(data).map("image", im.resize(90), im.resize(30, "bicubic")),
    "colour": lambda data: decoded(data).map(
        "image",
        *TRAIN,
        sometimes(im.color_jitter(0.4, 0.4, 0.4, 0.1), im.gaussian_blur(5)),
        im.random_grayscale(0.5),
        im.rand_augment(),
        im.normalize(0.5, 0.2),
        im.random_erasing(0.8),
    ),
    "two views": lambda data: (
        decoded(data).map("image", *TRAIN, to="a").map("image", *TRAIN, to="b").select("a", "b")
    ),
    "one copy": lambda data: decoded(data).map("image", *TRAIN, to="a").map("a", im.pad(2)),
    "cached": lambda data: decoded(data).cache().map("image", *TRAIN),
    "function between": lambda data: decoded(data).map(noisy, rng=True).map("image", *TRAIN),
    "array ops between": lambda _: pixels().map(
        "image",
        im.random_crop(16, padding=2),
        sometimes(array.add(0), im.random_flip(), im.random_crop(16, padding=1)),
        im.random_flip(vertical=True),
        array.transpose([2, 0, 1]),
        array.cast("float32"),
    ),
    "views between": lambda _: (
        fl.concat([pixels().map("image", im.random_crop(18)), pixels()[:2]])[1:]
        .rename({"image": "x"})
        .map("x", im.random_crop(16), im.random_flip())
    ),
    "boxes": lambda _: scenes().map("image", im.decode(), im.random_crop(30), im.random_flip()),
    "boxes, turned": lambda _: (
        scenes(orientation=6, drawn_on_stored=True, keypoints=True)
        .map("image", im.decode())
        .map("image", im.random_resized_crop(32), sometimes(im.pad(3), im.center_crop(32)))
        .map("image", im.rand_augment(), im.random_flip(), array.cast("float32"))
    ),
    "boxes on a copy": lambda _: (
        scenes().map("image", im.decode()).map("image", *TRAIN, to="crop", boxes="boxes")
    ),
    "audio": lambda data: recordings(data).map("file", audio.decode(), to="audio"),
    "audio, resampled": lambda data: (
        recordings(data)
        .map("file", audio.decode(dtype="int16", duration=0.2))
        .map("file", audio.resample(12000), sometimes(audio.resample(6000)))
    ),
    "audio, view between": lambda data: (
        recordings(data)
        .map("file", audio.decode(dtype="int16", duration=0.2))[1:]
        .map("file", audio.resample(12000), sometimes(audio.resample(6000)))
    ),
    "video": lambda data: clips(data).map("frames", *TRAIN, im.normalize(0.5, 0.2)),
    "video bytes": lambda data: files(data / "video/tfio/small.mp4").map(
        "file", video.decode(2, clips="random"), *TRAIN
    ),
}


def digest(dataset):
    state = hashlib.sha256()
    for epoch in range(3):
        for i in range(len(dataset)):
            for name, value in dataset.sample(i, seed=7, epoch=epoch).items():
                value = np.asarray(value)
                state.update(f"{name} {value.dtype} {value.shape}".encode() + value.tobytes())
    return state.hexdigest()[:16]


@pytest.mark.parametrize("name", PIPELINES)
def test_bytes_are_as_stored(data, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert digest(PIPELINES[name](data)) == json.loads(DIGESTS.read_text())[name]


if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        digests = {name: digest(make(folder)) for name, make in PIPELINES.items()}
    DIGESTS.write_text(json.dumps(digests, indent=2) + "\n")

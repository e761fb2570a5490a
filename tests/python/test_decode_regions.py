"""The PNG and WebP decoders, on whole images and on the crops that they decode alone."""

import contextlib
import io
import itertools
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import feedline as fl
from feedline.image import center_crop, decode, pad
from images import encode, make_image
from support import apply
from test_image_fidelity import chunk

ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
ADAM7 += [(1, 0, 2, 1)]
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
KINDS = [(0, bits) for bits in (1, 2, 4, 8, 16)] + [(3, bits) for bits in (1, 2, 4, 8)]
KINDS += [(color, bits) for color in (2, 4, 6) for bits in (8, 16)]


def filtered(samples, bits, random):
    """Each row with any of the five filters."""
    digits = samples.reshape(len(samples), -1, 1) >> np.arange(bits)[::-1] & 1
    rows = np.packbits(digits.reshape(len(samples), -1), 1).astype(int)
    size = max(1, samples.shape[2] * bits // 8)
    padded = np.pad(rows, [(1, 0), (size, 0)])
    left, above, corner = padded[1:, :-size], padded[:-1, size:], padded[:-1, :-size]
    neighbours = np.stack([left, above, corner])
    paeth = np.choose(np.abs(neighbours - (left + above - corner)).argmin(0), neighbours)
    filters = random.integers(5, size=(len(rows), 1))
    predictions = np.choose(filters, [0, left, above, (left + above) // 2, paeth])
    return np.hstack([filters, rows - predictions]).astype(np.uint8).tobytes()


def png_of(samples, color, bits, interlaced, random):
    passes = [samples[y::down, x::across] for y, x, down, across in ADAM7]
    parts = [part for part in passes if part.size] if interlaced else [samples]
    stream = zlib.compress(b"".join(filtered(part, bits, random) for part in parts))
    cuts = [0, *sorted(random.integers(len(stream), size=3)), len(stream)]
    header = struct.pack(">IIBBBBB", *samples.shape[1::-1], bits, color, 0, 0, interlaced)
    return b"".join(
        [
            b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header),
            chunk(b"PLTE", random.bytes(3 << bits)) if color == 3 else b"",
            *(chunk(b"IDAT", stream[a:b]) for a, b in itertools.pairwise(cuts)),
            chunk(b"IEND"),
        ]
    )


def assert_crops_equal(file, whole, mode, random):
    for _ in range(4):
        (top, bottom), (left, right) = (
            np.sort(random.choice(side + 1, 2, replace=False)).tolist() for side in whole.shape[:2]
        )
        crop = pad((-left, -top, right - whole.shape[1], bottom - whole.shape[0]))
        part = apply(file, decode(mode, orient=False, max_value=65535), crop)
        assert np.array_equal(part, whole[top:bottom, left:right]), (top, bottom, left, right)


@settings(max_examples=200)
@given(
    st.sampled_from(KINDS), st.booleans(), st.integers(1, 21), st.integers(1, 37), st.integers(0)
)
def test_every_kind_of_png(kind, interlaced, height, width, seed):
    (color, bits), random = kind, np.random.default_rng(seed)
    samples = random.integers(1 << bits, size=(height, width, CHANNELS[color]))
    file = png_of(samples, color, bits, interlaced, random)
    stretch = 255 // ((1 << bits) - 1) if color == 0 and bits < 8 else 1
    assert np.array_equal(apply(file, decode("unchanged")), samples * stretch)
    assert_crops_equal(file, samples * stretch, "unchanged", random)
    if (color, bits) != (0, 16):
        assert_crops_equal(
            file, np.asarray(Image.open(io.BytesIO(file)).convert("RGB")), "rgb", random
        )


def test_a_png_of_many_strips():
    random = np.random.default_rng(0)
    samples = random.integers(4, size=(300, 700, 3))
    assert_crops_equal(png_of(samples, 2, 8, False, random), samples, "rgb", random)


@pytest.mark.parametrize("options", [{"quality": 80}, {"lossless": True}])
@pytest.mark.parametrize("channels", [3, 4])
def test_crops_of_webp(options, channels):
    random = np.random.default_rng(0)
    for height, width in random.integers(1, 90, (25, 2)):
        file = encode(
            random.integers(256, size=(height, width, channels), dtype="u1"), "WEBP", **options
        )
        whole = np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))
        assert_crops_equal(file, whole, "rgb", random)


def test_crops_of_every_sample_file(data):
    paths = [path for path in (data / "images").rglob("*") if path.suffix in (".png", ".webp")]
    compared = 0
    for file in (path.read_bytes() for path in paths):
        with contextlib.suppress(fl.DataError):
            whole = apply(file, decode("unchanged", orient=False))
            assert_crops_equal(file, whole, "unchanged", np.random.default_rng(0))
            compared += 1
    assert compared >= len(paths) - 2 > 10


def test_a_crop_notices_a_cut_or_a_changed_pixel_anywhere_in_a_png():
    random = np.random.default_rng(0)
    file = png_of(random.integers(256, size=(12, 5, 3)), 2, 8, False, random)
    lengths_and_types = {
        at + i for at in range(len(file)) if file.startswith(b"IDAT", at) for i in range(-4, 4)
    }
    for at in range(8, file.rindex(b"IEND") - 16):
        changed = file[:at] + bytes([file[at] ^ 1]) + file[at + 1 :]
        for damaged in [file[:at]] + [changed] * (at not in lengths_and_types):
            with pytest.raises(fl.DataError):
                apply(damaged, decode(), pad((0, 0, -4, -11)))


def test_a_crop_notices_a_cut_webp():
    file = encode(make_image(90, 90), "WEBP")
    with pytest.raises(fl.DataError, match="cut short"):
        apply(file[:-9], decode(), center_crop(4))

"""Resizing against Pillow at its hardest, and files that other decoders are lenient with."""

import struct
import zlib

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torchvision.io import ImageReadMode, decode_png

import feedline as fl
from images import encode
from support import apply, error

sides = st.integers(1, 120)


def black_and_white(height, width):
    return np.random.default_rng(height).integers(0, 2, (height, width, 3), np.uint8) * 255


@given(sides, sides, sides, sides)
def test_bicubic_is_within_a_level_of_pillows(height, width, new_height, new_width):
    pixels = black_and_white(height, width)
    expected = Image.fromarray(pixels).resize((new_width, new_height), Image.Resampling.BICUBIC)
    resized = apply(pixels, fl.image.resize((new_height, new_width), "bicubic"))
    assert error(resized, np.asarray(expected)).max() <= 1


@pytest.mark.parametrize("orientation", [3, 6, 7])
@pytest.mark.parametrize("size", [(31, 77), (77, 31)])
def test_bicubic_of_a_turned_photo(orientation, size):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = encode(black_and_white(40, 60), "PNG", exif=exif)
    decode = fl.image.decode(orient=True)
    expected = Image.fromarray(apply(file, decode)).resize(size[::-1], Image.Resampling.BICUBIC)
    resized = apply(file, decode, fl.image.resize(size, "bicubic"))
    assert error(resized, np.asarray(expected)).max() <= 1


def chunk(kind, data=b"", checksum=None):
    checksum = zlib.crc32(kind + data) if checksum is None else checksum
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)


def png(color=3, bits=4, before=b"", palette=256, after=b"", pack=zlib.compress, end=b""):
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 256, (6, 1 + bits * (3 if color == 2 else 1)), np.uint8)
    rows[:, 0] = 0
    colors = chunk(b"PLTE", rng.bytes(3 * palette)) if palette else b""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 8, 6, bits, color, 0, 0, 0))
    pixels = chunk(b"IDAT", pack(rows.tobytes()))
    return b"\x89PNG\r\n\x1a\n" + header + before + colors + after + pixels + end + chunk(b"IEND")


ODD_PNGS = {
    "a long palette": png(),
    "a long palette for 1 bit": png(bits=1),
    "a short palette": png(bits=8, palette=3),
    "a palette in a grey image": png(color=0, bits=8),
    "a broken palette in a colour image": png(2, 8, chunk(b"PLTE", b"1234"), 0),
    "too much transparency": png(bits=8, palette=4, after=chunk(b"tRNS", bytes(200))),
    "an empty chunk": png(palette=16, before=chunk(b"gAMA")),
    "a chunk out of place": png(
        palette=16, before=chunk(b"bKGD", b"\1"), after=chunk(b"sRGB", b"\0")
    ),
    "a chunk twice": png(palette=16, before=chunk(b"pHYs", bytes(9)) * 2),
    "a bad checksum in a text": png(palette=16, before=chunk(b"tEXt", b"a\0b", 0)),
    "a broken profile": png(palette=16, before=chunk(b"iCCP", b"icc\0\0junk")),
    "a broken compressed text": png(palette=16, before=chunk(b"zTXt", b"key\0\0junk")),
    "many texts": png(palette=16, before=chunk(b"tEXt", b"a\0b") * 1200),
    "an empty chunk of pixels": png(palette=16, after=chunk(b"IDAT")),
    "too many pixels": png(palette=16, pack=lambda rows: zlib.compress(rows + bytes(99))),
    "bytes after the pixels": png(palette=16, pack=lambda rows: zlib.compress(rows) + bytes(9)),
    "more chunks of pixels": png(palette=16, end=chunk(b"IDAT", b"junk")),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("oddity", ODD_PNGS)
def test_what_libpng_reads(oddity):
    file = ODD_PNGS[oddity]
    expected = decode_png(torch.frombuffer(bytearray(file), dtype=torch.uint8), ImageReadMode.RGB)
    assert np.array_equal(apply(file, fl.image.decode()), expected.permute(1, 2, 0)[..., :3])


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (png(palette=0), "palette is missing"),
        (png(palette=0, before=chunk(b"PLTE", bytes(48), 0)), "palette fails its checksum"),
        (png(before=chunk(b"MUST")), "critical"),
        (png(pack=lambda rows: zlib.compress(rows[:-3])), "too short"),
    ],
    ids=range(4),
)
def test_what_libpng_refuses(file, cause):
    with pytest.raises(fl.DataError, match=cause):
        apply(file, fl.image.decode())

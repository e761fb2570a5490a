"""Resizing against Pillow, files that other decoders are lenient with, and ranges of values."""

import io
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
from support import apply, error, write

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


TWELVE_BITS = np.arange(4096, dtype=np.uint16).reshape(64, 64)
MAX_SAMPLE_VALUE = 281


def gray(file, **options):
    return apply(file, fl.image.decode("gray", **options))[..., 0]


def with_significant_bits(pixels, bits):
    file = encode(pixels)
    return file[:33] + chunk(b"sBIT", bytes([bits])) + file[33:]


def packed_tiff(pixels, bits):
    rows = np.packbits((pixels[..., None] >> np.arange(bits)[::-1] & 1).reshape(len(pixels), -1), 1)
    tags = {256: pixels.shape[1], 257: len(pixels), 258: bits, 262: 1, 273: 86, 279: rows.size}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + rows.tobytes()


def test_a_stated_range_is_scaled_to_8_bits():
    for file in (
        encode(TWELVE_BITS, "TIFF", tiffinfo={MAX_SAMPLE_VALUE: 4095}),
        encode(TWELVE_BITS * 16, "TIFF", tiffinfo={MAX_SAMPLE_VALUE: 255}),
        packed_tiff(TWELVE_BITS, 12),
        packed_tiff(TWELVE_BITS * 4, 14),
        with_significant_bits(TWELVE_BITS, 12),
        with_significant_bits(TWELVE_BITS * 16, 12),
        b"P5 64 64 4095\n" + TWELVE_BITS.astype(">u2").tobytes(),
    ):
        assert error(gray(file), TWELVE_BITS / 4095 * 255).max() < 1
    dark = TWELVE_BITS & 0xFF0
    assert np.array_equal(gray(with_significant_bits(dark, 12)), dark >> 8)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "JPEG2000"])
def test_12_bits_without_a_stated_range(tmp_path, format):
    file = encode(TWELVE_BITS, format)
    ds = fl.open(write(tmp_path, {"0.png": b"", "1.png": encode(TWELVE_BITS // 9), "2.png": file}))
    with pytest.raises(fl.DataError, match=r"2\.png: .* above 4095.*max_value=4095"):
        ds.map("image", fl.image.decode())
    with pytest.raises(fl.DataError, match="decode=False"):
        fl.open(tmp_path, sequence_length=2)
    assert np.array_equal(gray(file, max_value=4095), TWELVE_BITS >> 4)
    assert np.array_equal(gray(file, max_value=1023), np.minimum(TWELVE_BITS >> 2, 255))
    floats = apply(file, fl.image.decode("unchanged", max_value=4095), fl.image.normalize(0, 1))
    np.testing.assert_allclose(floats[0], TWELVE_BITS / 4095, 1e-6)


@pytest.mark.parametrize("others", [TWELVE_BITS + 1, TWELVE_BITS.astype(np.uint8)], ids=["16", "8"])
def test_one_dark_image_among_others_is_just_dark(others):
    files = fl.readers.python([encode(pixels) for pixels in (TWELVE_BITS, others, others)])
    decoded = files.map("data", fl.image.decode("gray"))[0]["data"]
    assert np.array_equal(decoded[..., 0], TWELVE_BITS >> 8)


def tiff_of(pages):
    buffer = io.BytesIO()
    first, *rest = map(Image.fromarray, pages)
    first.save(buffer, "TIFF", save_all=True, append_images=rest)
    return buffer.getvalue()


def test_a_tiff_of_several_pages():
    pages = [np.full((16, 24), level, np.uint8) for level in range(5)]
    file = tiff_of(pages)
    for mode in "rgb", "unchanged":
        with pytest.raises(fl.DataError, match=r"several full pages.*page=0"):
            apply(file, fl.image.decode(mode))
    assert np.array_equal([gray(file, page=page) for page in range(5)], pages)
    for lacking in file, encode(pages[0]):
        with pytest.raises(fl.DataError, match="no page 5"):
            gray(lacking, page=5)
    pyramid = tiff_of([pages[3], pages[3][::2, ::2], pages[3][::4, ::4]])
    assert np.array_equal(gray(pyramid), pages[3])

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFile, ImageOps

import feedline as fl
from feedline.image import center_crop, decode, random_flip, resize
from images import encode, make_image, pillow
from support import apply, error, run_python, write

BAD = {
    "10ct_32bit_128.tiff": "float32 pixels .* mode='unchanged'",
    "truncated_jpeg.jpg": "cut short",
    "ultrahdr.jpg": "cut short",
    "gradient.avif": "AVIF",
    "i_trns.png": "above 255",
    "multipage.tiff": "several full pages",
    **dict.fromkeys(
        ["16bit.cropped.tif", "16bit.MM.cropped.tif", "16bit.deflate.tif"], "max_value"
    ),
}


def images(data):
    return [path for path in sorted(data.glob("images/*/*")) if path.parent.name != "LICENSES"]


def as_stored(path):
    """Pillow's image, without the turn that it gives a TIFF."""
    image = Image.open(path)
    if image.format == "TIFF" and image.getexif().get(0x0112) == 6:
        return image.transpose(Image.Transpose.ROTATE_90)
    return image


def to_8_bits(image):
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image


def test_photos_equal_pillow(data):
    dataset = fl.open(data / "photos").map("image", decode())
    assert len(dataset) == 250
    for index, sample in enumerate(dataset):
        assert np.array_equal(sample["image"], pillow(dataset.source(index))), dataset.source(index)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_sample_image_in_every_mode(data):
    for path in images(data):
        file = path.read_bytes()
        if path.name in BAD:
            with pytest.raises(fl.DataError, match=f"{path.name}.*{BAD[path.name]}"):
                fl.open(path).map("image", decode())[0]
            continue
        image = as_stored(path)
        assert np.array_equal(apply(file, decode(orient=False)), to_8_bits(image).convert("RGB")), (
            path
        )

        if image.format == "JPEG" and image.mode == "RGB":
            luma = Image.open(path)
            luma.draft("L", None)
        else:
            luma = to_8_bits(image).convert("L")
        assert np.array_equal(apply(file, decode("gray", orient=False))[..., 0], luma), path

        unchanged = apply(file, decode("unchanged", orient=False))
        expected = np.atleast_3d(image.convert("L") if image.mode == "1" else image)
        if path.name in ("gradient_16bit.png", "tiff_16bit_RGB.tiff"):
            assert unchanged.dtype == np.uint16
            unchanged = unchanged >> 8
        if path.name == "pal1.bmp":
            expected = expected // 255
        assert np.array_equal(unchanged, expected), path


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_orientation_of_the_sample_images(data):
    for path in images(data):
        if path.name not in BAD:
            expected = to_8_bits(ImageOps.exif_transpose(Image.open(path))).convert("RGB")
            assert np.array_equal(apply(path.read_bytes(), decode()), expected), path


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(10))
def test_orientation_comes_before_the_crop(format, orientation):
    if format == "TIFF" and not 1 <= orientation <= 8:
        orientation = 1
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = encode(make_image(45, 70), format, exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
    assert apply(file, decode(orient=False)).shape == (45, 70, 3)

    crop = [fl.image.random_crop((20, 31)), random_flip(1)]
    assert np.array_equal(
        apply(file, decode(orient=True), *crop), apply(upright, random_flip(0), *crop)
    )
    shrink = [resize(20), center_crop((12, 17)), fl.image.normalize()]
    assert (
        error(apply(file, decode(orient=True), *shrink), apply(upright, *shrink)).max() < 1.01 / 255
    )


def sixteen_bits():
    return make_image()[..., 0].astype(np.uint16) * 251


def rgba():
    return np.dstack([make_image(), make_image(seed=1)[..., 0]])


@pytest.mark.parametrize(
    ("make", "format", "options"),
    [
        (make_image, "JPEG", {"progressive": True}),
        (make_image, "JPEG", {"subsampling": 1, "restart_marker_blocks": 3}),
        (make_image, "JPEG", {"keep_rgb": True}),
        (lambda: Image.fromarray(make_image()).convert("CMYK"), "JPEG", {}),
        (make_image, "JPEG2000", {}),
        (make_image, "JPEG2000", {"no_jp2": True, "tile_size": (32, 32)}),
        (rgba, "JPEG2000", {}),
        (sixteen_bits, "JPEG2000", {}),
        (make_image, "TIFF", {"compression": "jpeg"}),
        (rgba, "TIFF", {"compression": "tiff_lzw"}),
        (lambda: Image.fromarray(make_image()).convert("CMYK"), "TIFF", {}),
        (lambda: Image.fromarray(make_image()).quantize(200), "TIFF", {"compression": "packbits"}),
        (lambda: Image.fromarray(make_image(9, 13)).quantize(4), "PNG", {"bits": 2}),
        (lambda: Image.fromarray(make_image()).quantize(50), "GIF", {"interlace": True}),
        (rgba, "WEBP", {"lossless": True}),
        (sixteen_bits, "PPM", {}),
    ],
)
def test_other_kinds_of_file(make, format, options):
    file = encode(make(), format, **options)
    image = Image.open(io.BytesIO(file))
    assert np.array_equal(apply(file, decode("unchanged")), np.atleast_3d(image))
    assert np.array_equal(apply(file, decode()), to_8_bits(image).convert("RGB"))
    with pytest.raises(fl.DataError):
        apply(file[: len(file) * 2 // 3], decode())


def test_ycck_jpeg():
    file = bytearray(encode(Image.fromarray(make_image()).convert("CMYK"), "JPEG"))
    file[file.index(b"Adobe") + 11] = 2
    assert np.array_equal(apply(bytes(file), decode()), pillow(bytes(file)))


def tiff_in_tiles(pixels, tile=16):
    """With a plane for each channel, which Pillow does not write."""
    height, width, channels = pixels.shape
    padded = np.pad(pixels, [(0, -height % tile), (0, -width % tile), (0, 0)])
    corners = [(y, x) for y in range(0, height, tile) for x in range(0, width, tile)]
    tiles = [
        padded[y : y + tile, x : x + tile, c].tobytes() for c in range(channels) for y, x in corners
    ]
    body = b"".join(tiles)
    tables = np.array([range(8, 8 + len(body), len(tiles[0])), [len(tiles[0])] * len(tiles)], "<u4")
    at = 8 + len(body)
    tags = [
        (256, 1, width),
        (257, 1, height),
        (258, 1, 8 * pixels.itemsize),
        (262, 1, 2),
        (277, 1, channels),
        (284, 1, 2),
    ]
    tags += [
        (322, 1, tile),
        (323, 1, tile),
        (324, len(tiles), at),
        (325, len(tiles), at + 4 * len(tiles)),
    ]
    directory = b"".join(struct.pack("<HHII", tag, 4, count, value) for tag, count, value in tags)
    header = struct.pack("<2sHI", b"II", 42, at + tables.nbytes)
    return header + body + tables.tobytes() + struct.pack("<H", len(tags)) + directory + bytes(4)


def test_tiled_planar_and_float_tiff():
    deep = make_image(21, 37).astype(np.uint16) * 257
    assert np.array_equal(apply(tiff_in_tiles(deep), decode("unchanged")), deep)
    assert np.array_equal(apply(tiff_in_tiles(deep), decode()), make_image(21, 37))
    depth = np.linspace(-1, 1, 12, dtype=np.float32).reshape(3, 4)
    assert np.array_equal(apply(encode(depth, "TIFF"), decode("unchanged"))[..., 0], depth)
    with pytest.raises(fl.DataError, match="mode='unchanged'"):
        apply(encode(depth, "TIFF"), decode())


@pytest.mark.parametrize(
    "file",
    [
        b"P1 # c\n3 2\n010\n1 1 0",
        b"P2\n2 1\n15\n3 15",
        b"P3 1 1 255 1 2 3\n",
        b"P5 2 1 100\n\x00\x32",
    ],
)
def test_plain_and_scaled_pnm(file):
    assert np.array_equal(apply(file, decode()), pillow(file))


def test_truncated_files_on_request(data, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    file = (data / "images/pillow_jpeg/ultrahdr.jpg").read_bytes()
    assert np.array_equal(apply(file, decode(allow_truncated=True)), pillow(file))
    # Releases of libjpeg-turbo smooth an unfinished progressive image differently.
    file = (data / "images/pillow_jpeg/truncated_jpeg.jpg").read_bytes()
    assert error(apply(file, decode(allow_truncated=True)), pillow(file)).mean() < 1
    file = encode(make_image())
    part = apply(file[: len(file) // 2], decode(allow_truncated=True))
    assert np.array_equal(part[:10], make_image()[:10]) and not part[-10:].any()


def test_a_thumbnails_end_marker_does_not_hide_a_cut():
    file = encode(make_image(200, 200), "JPEG", comment=encode(make_image(8, 8), "JPEG"))
    with pytest.raises(fl.DataError, match="cut short"):
        apply(file[:-20], decode(), center_crop(8))


def test_stray_bytes_are_no_damage():
    file = encode(make_image(), "JPEG")
    tables = file.index(b"\xff\xc4")
    for odd in (
        file + b"trailer",
        file[:tables] + b"junk" + file[tables:],
        file[:-2] + b"\0\0\0" + file[-2:],
    ):
        assert np.array_equal(apply(odd, decode()), pillow(file))


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "it is empty"),
        (b"\n<!DOCTYPE html><html>404", "an HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (bytes(100), "bytes 00 00"),
    ],
)
def test_what_is_no_image_is_named(tmp_path, contents, cause):
    dataset = fl.open(write(tmp_path, {"a.jpg": contents})).map("image", decode())
    with pytest.raises(fl.DataError, match=rf"a\.jpg: .*{cause}"):
        dataset[0]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "JPEG2000", "GIF", "BMP", "PPM"])
def test_max_pixels(format):
    file = encode(make_image(40, 50), format)
    fl.configure(max_pixels=2000)
    assert apply(file, decode()).shape == (40, 50, 3)
    fl.configure(max_pixels=1999)
    with pytest.raises(fl.DataError, match=r"50x40 pixels are more than max_pixels \(1999\)"):
        apply(file, decode(), center_crop(2))


def test_a_huge_image_is_refused_from_its_header():
    chunk = b"IHDR" + struct.pack(">IIBBBBB", 100_000, 100_000, 8, 2, 0, 0, 0)
    file = (
        b"\x89PNG\r\n\x1a\n" + struct.pack(">I", 13) + chunk + struct.pack(">I", zlib.crc32(chunk))
    )
    with pytest.raises(fl.DataError, match="max_pixels"):
        apply(file, decode())


def test_extreme_sizes_work_and_memory_returns(tmp_path):
    for name, size in {
        "a": (1, 1),
        "b": (1, 5000),
        "c": (5000, 1),
        "d": (8000, 6000),
        "e": (64, 48),
    }.items():
        Image.new("RGB", size, (200, 100, 50)).save(tmp_path / f"{name}.jpg")
    code = """
        from feedline.image import *
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        before = resident()
        for ops in ([random_resized_crop(224)], [resize(256), center_crop(224)], [resize((8, 8))]):
            for exact in (False, True):
                dataset = fl.open(sys.argv[1]).map("image", decode(exact=exact), *ops)
                (batch,) = fl.Loader(dataset, 5)
                assert np.abs(batch["image"].astype(int) - (200, 100, 50)).max() <= 1
        print(resident() - before)
    """
    assert int(run_python(code, tmp_path)) < 50e6


def test_the_schema_follows_the_options():
    masks = fl.readers.python([encode(sixteen_bits())] * 2)
    assert masks.map("data", decode()).schema["data"] == fl.Feature("uint8", (None, None, 3))
    assert masks.map("data", decode("gray", shape=(48, 64))).schema["data"].shape == (48, 64, 1)
    unchanged = masks.map("data", decode("unchanged"))
    assert unchanged.schema["data"] == fl.Feature("uint16", (None, None, None))
    assert unchanged.map("data", center_crop(8)).schema["data"] == fl.Feature("uint16", (8, 8, 1))
    with pytest.raises(fl.DataError, match=r"\(48, 64\), but decode\(\) declares \(4, 4\)"):
        masks.map("data", decode(shape=(4, 4)))[0]

    mixed = fl.readers.python([encode(sixteen_bits()), encode(make_image())]).map(
        "data", decode("unchanged")
    )
    assert [array.dtype for array in mixed.column("data")] == [np.uint16, np.uint8]


def test_a_list_of_frames_is_a_clip():
    frames = [make_image(seed=seed) for seed in range(3)]
    assert np.array_equal(apply([encode(frame) for frame in frames], decode()), frames)
    with pytest.raises(fl.DataError, match="frame 1: its size"):
        apply([encode(make_image()), encode(make_image(8, 8))], decode())

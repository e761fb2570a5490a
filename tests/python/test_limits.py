"""Each stated limit, just past it. A case runs in a process with little memory and time."""

import gzip
import io
import json
import os
import re
import resource
import struct
import subprocess
import sys
import tarfile
import time
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

import feedline as fl
import writers as w
from images import encode, make_image
from support import apply

SPARE_BYTES = 400 << 20
CPU_SECONDS = 10
# One more than max_sample_bytes, and the sides of an image with one row more than max_pixels.
HUGE = (4 << 30) + 1
HEIGHT, WIDTH = 16385, 16384
DEEP = 100_000
MANY = 100_000

CASES = {}


def refused(cause):
    """The case does its work in the current folder, and must raise an error with `cause`."""
    return lambda case: CASES.setdefault(case.__name__, (case, cause))


def taken(case):
    CASES[case.__name__] = (case, "no error")


def saved(name, head, zeros=0):
    """The zeros take no room on the disk."""
    with Path(name).open("wb") as file:
        file.write(head)
        file.truncate(len(head) + zeros)
    # The time that it took to make the file does not count.
    deadline = int(time.process_time()) + CPU_SECONDS
    resource.setrlimit(resource.RLIMIT_CPU, (deadline, resource.RLIM_INFINITY))
    return name


def decode(file):
    fl.open(saved("a.png", file)).map("image", fl.image.decode())[0]


def patched(file, marker, skip, new):
    at = file.index(marker) + skip
    return file[:at] + new + file[at + len(new) :]


def png(height, width):
    head = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return patched(encode(make_image()), b"IHDR", 0, head + struct.pack(">I", zlib.crc32(head)))


def npy_header(shape):
    buffer = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_2_0(buffer, header)
    return buffer.getvalue()


def coco(thing="", image=(5, 7), extra="0"):
    saved("a.png", b"")
    return saved(
        "a.json",
        b'{"info": %s, "categories": [{"id": 1, "name": "a"}], '
        b'"images": [{"id": 1, "file_name": "a.png", "height": %d, "width": %d}], '
        b'"annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1]%s}]}'
        % (extra.encode(), *image, thing.encode()),
    )


def nested(depth):
    return "[" * depth + "]" * depth


@refused("max_pixels")
def pixels_of_png():
    decode(png(HEIGHT, WIDTH))


@refused("max_pixels")
def pixels_of_jpeg():
    decode(patched(encode(make_image(), "JPEG"), b"\xff\xc0", 5, struct.pack(">HH", HEIGHT, WIDTH)))


@refused("max_pixels")
def pixels_of_bmp():
    decode(patched(encode(make_image(), "BMP"), b"BM", 18, struct.pack("<II", WIDTH, HEIGHT)))


@refused("max_pixels")
def pixels_of_gif():
    decode(patched(encode(make_image(), "GIF"), b"GIF", 6, struct.pack("<HH", WIDTH, HEIGHT)))


@refused("max_pixels")
def pixels_of_pnm():
    decode(b"P5 %d %d 255 " % (WIDTH, HEIGHT))


@refused("max_pixels")
def pixels_of_tiff():
    file = patched(encode(make_image(), "TIFF"), b"\0\1\4\0", 8, struct.pack("<I", WIDTH))
    decode(patched(file, b"\1\1\4\0", 8, struct.pack("<I", HEIGHT)))


@refused("max_pixels")
def pixels_of_jpeg_2000():
    sizes = struct.pack(">IIQII", WIDTH, HEIGHT, 0, WIDTH, HEIGHT)
    decode(patched(encode(make_image(), "JPEG2000", no_jp2=True), b"\xff\x51", 6, sizes))


@refused("max_pixels")
def pixels_of_video():
    head = b"YUV4MPEG2 W3 H3 F25:1 C444\nFRAME\n"
    fl.configure(max_pixels=8)
    fl.open(saved("a.y4m", head, 27), sequence_length=1)[0]


@refused("max_pixels")
def pixels_of_a_mask():
    fl.open(coco(image=(HEIGHT, WIDTH)), pixelwise_masks=True)[0]


@refused("max_pixels")
def pixels_of_a_resize():
    fl.readers.python([make_image()]).map("data", fl.image.resize((HEIGHT, WIDTH)))[0]


@refused("16777217")
def side_of_an_image():
    decode(b"P5 %d 1 255 " % (2**24 + 1))


@refused("500 scans")
def scans_of_a_jpeg():
    file = encode(make_image(8, 8)[..., 0], "JPEG", progressive=True)
    first = file.index(b"\xff\xda")
    # A scan that gives all bits of its coefficients may be repeated.
    scan = patched(file[first : file.index(b"\xff\xc4", first)], b"\xff\xda", 9, b"\0")
    decode(file[:first] + scan * 501 + b"\xff\xd9")


@refused("max_sample_bytes")
def bytes_of_a_file():
    fl.open(saved("a.jpg", b"", HUGE))[0]


@refused("max_sample_bytes")
def bytes_of_a_list():
    fl.readers.file(file_list=saved("a.txt", b"", HUGE))


@refused("max_sample_bytes")
def bytes_of_a_tfrecord():
    length = struct.pack("<Q", HUGE)
    fl.readers.tfrecord(saved("a", length + w.masked_crc32c(length), HUGE + 4))[0]


@refused("max_sample_bytes")
def bytes_of_a_tar_member():
    member = tarfile.TarInfo("a.jpg")
    member.size = HUGE
    fl.open(saved("a.tar", member.tobuf(), HUGE + 511))[0]


@refused("max_sample_bytes")
def bytes_of_an_array():
    fl.open(saved("a.npy", npy_header((HUGE,)), HUGE))[0]


@refused("max_sample_bytes")
def bytes_of_a_row_in_a_batch():
    list(fl.Loader(fl.readers.fixed_length(saved("a", b"", HUGE), record_bytes=HUGE), 2))


@refused("max_sample_bytes")
def bytes_of_a_dense_row():
    fl.open(saved("a.svm", b"1 %d:1\n" % (2**30 + 1)))[0]


@refused("max_sample_bytes")
def bytes_of_a_line():
    fl.configure(max_sample_bytes="8MiB")
    fl.readers.csv(saved("a.csv", b"1" * 100, 8 << 20))


@refused("max_sample_bytes")
def bytes_of_audio():
    head = struct.pack(
        "<4sI8sIHHIIHH", b"RIFF", 2**30 + 38, b"WAVEfmt ", 16, 1, 1, 8000, 8000, 1, 8
    )
    file = saved("a.wav", head + struct.pack("<4sI", b"data", 2**30 + 2), 2**30 + 2)
    fl.open(saved("a.json", json.dumps({"audio_filepath": file}).encode()))[0]


@refused("max_sample_bytes")
def bytes_of_annotations():
    fl.readers.coco(saved("a.json", b'{"images": [', HUGE))


@refused("cut short")
def declared_bytes_of_an_array():
    fl.open(saved("a.npy", npy_header((2**31, 2**31))))


@refused("cut short")
def declared_rows_of_idx():
    fl.open(saved("a", struct.pack(">HBB3I", 0, 8, 3, 2**32 - 1, 2**15, 2**15)), "idx")[0]


@refused("cut short")
def declared_frames_of_holo():
    header = struct.pack("<4sHHIIIQ36x", b"HOLO", 7, 8, 2**15, 2**15, 2**31, 2**61)
    fl.open(saved("a.holo", header))[0]


@refused("cut short")
def declared_bytes_of_recordio():
    fl.open(saved("a.rec", w.MAGIC + struct.pack("<I", 2**29 - 1), 64))[0]


@refused("too long")
def header_of_an_array():
    fl.open(saved("a.npy", b"\x93NUMPY\2\0" + struct.pack("<I", 2**20 - 11), 2**20))


@refused("10")
def axes_of_an_array():
    fl.open(saved("a.npy", w.npy(np.zeros((1,) * 11))))


@refused("10")
def axes_of_a_batch():
    list(fl.Loader(fl.open(saved("a.npy", w.npy(np.zeros((1,) * 10)))), 2))


@refused("max_sample_bytes")
def bomb_in_a_tar_member():
    fl.configure(max_sample_bytes="16MiB")
    fl.open(saved("a.tar", w.tar([("a.bin.gz", gzip.compress(bytes(1 << 24)) * 500)])))[0]


@refused("max_sample_bytes")
def bomb_in_an_npz():
    fl.configure(max_sample_bytes="16MiB")
    with zipfile.ZipFile("a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", w.npy(np.zeros(1 << 24, np.uint8)))
    fl.open("a.npz")[0]


@refused("cache_bytes")
def bomb_as_a_shard():
    fl.configure(cache_bytes="64MiB")
    fl.readers.tfrecord(saved("a", gzip.compress(bytes(1 << 24)) * 5000))


@refused("max_sample_bytes")
def bomb_without_a_cache():
    fl.configure(cache="/dev/null/nowhere", max_sample_bytes="16MiB")
    fl.readers.tfrecord(saved("a", gzip.compress(bytes(1 << 24)) * 5000))


@taken
def bomb_in_the_text_of_a_png():
    chunk = b"zTXta\0\0" + zlib.compress(bytes(1 << 28), 1)
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    file = encode(make_image())
    decode(file[:33] + chunk * 40 + file[33:])


@refused("more than 64 deep")
def nesting_of_an_option():
    fl.readers.file(files=["a.jpg"], labels=nested(65))


@refused("deep")
def nesting_of_a_python_option():
    labels = []
    for _ in range(DEEP):
        labels = [labels]
    fl.readers.file(files=["a.jpg"], labels=labels)


@taken
def nesting_of_a_footer():
    file = saved("a.holo", w.holo(np.zeros((1, 2, 2), np.uint8)) + nested(DEEP).encode())
    assert fl.open(file).metadata["footer"] == nested(DEEP)


@taken
def nesting_of_unused_keys():
    assert len(fl.open(coco(extra=nested(DEEP)))) == 1
    line = f'{{"audio_filepath": "a.wav", "other": {nested(DEEP)}, "text": "a"}}'
    assert fl.open(saved("b.json", line.encode())).column("text") == ["a"]


@refused("segmentation")
def nesting_of_a_polygon():
    fl.open(coco(f', "segmentation": {nested(DEEP)}'), polygon_masks=True)[0]


@refused("65536")
def reach_of_a_polygon():
    fl.open(coco(', "segmentation": [[0, 0, 1, 1, 65544, 0]]'), instance_masks=True)[0]


@refused("more than 1000000 paths")
def paths_of_braces():
    fl.open("{0..1000}{0..999}")


@refused("1023")
def taps_of_a_blur():
    fl.image.gaussian_blur(1025)


@refused("1000")
def factor_of_resampling():
    apply(np.zeros(9, np.float32), fl.audio.resample(1001, input_rate=1))


@refused("1024")
def samples_of_a_sheet():
    fl.readers.python(range(1025)).show(range(1025))


@taken
def many_features():
    record = w.example({f"{i}": [i] for i in range(MANY)})
    (batch,) = fl.Loader(fl.open(saved("a", w.tfrecord([record]))), 1)
    assert len(batch) == MANY


@taken
def many_members_of_one_sample():
    assert len(fl.open(saved("a.tar", w.tar((f"a.{i}", b"") for i in range(MANY))))[0]) == MANY


def described(text):
    fl.readers.yolo(saved("data.yaml", b"train: images\nnames: " + text.encode()))


def labelled(reader, name, head, zeros=0):
    saved("a.png", encode(make_image()))
    saved(name, head, zeros)
    return reader(".")[0]


@refused("nested more than")
def depth_of_yaml():
    described(nested(DEEP))


@refused("limit of 2 MiB")
def size_of_yaml():
    described("a" * (2 << 20))


@refused("it has no images")
def many_names_in_yaml():
    Path("images").mkdir()
    described("".join(f"\n {i}: n{i}" for i in range(MANY)))


@refused("limit of 16 MiB")
def size_of_xml():
    labelled(fl.readers.voc, "a.xml", b"<annotation>", HUGE)


@refused("not valid XML")
def depth_of_xml():
    labelled(fl.readers.voc, "a.xml", b"<annotation>" + b"<a>" * 10 * DEEP)


@taken
def many_yolo_objects():
    lines = b"".join(b"%d 0.5 0.5 1 1\n" % i for i in range(MANY))
    assert len(labelled(fl.readers.yolo, "a.txt", lines)["labels"]) == MANY


@taken
def many_arrays():
    buffer, array = io.BytesIO(), w.npy(0)
    with zipfile.ZipFile(buffer, "w") as archive:
        for i in range(MANY):
            archive.writestr(f"{i}.npy", array)
    assert len(fl.open(saved("a.npz", buffer.getvalue()))[0]) == MANY


@taken
def many_keys_in_a_footer():
    footer = {f"{i:x}": 0 for i in range(80_000)}
    assert fl.open(saved("a.holo", w.holo(np.uint8([[[0]]]), footer))).metadata["footer"] == footer


@taken
def many_classes():
    names = [f"{i}" for i in range(MANY)]
    Path("a/7").mkdir(parents=True)
    saved("a/7/a.jpg", b"")
    assert fl.open("a", classes=names)[0]["label"] == 7


@pytest.mark.parametrize("name", CASES)
def test_limit(name, tmp_path):
    result = subprocess.run(
        [sys.executable, __file__, name], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert CASES[name][1] in result.stdout.replace(str(tmp_path), "")


def run_capped(case):
    used = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
    # Each thread's stack counts too.
    os.sched_setaffinity(0, list(os.sched_getaffinity(0))[:2])
    resource.setrlimit(resource.RLIMIT_DATA, (used + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, resource.RLIM_INFINITY))
    try:
        case()
    except fl.Error as error:
        return error
    return "no error"


if __name__ == "__main__":
    print(run_capped(CASES[sys.argv[1]][0]))

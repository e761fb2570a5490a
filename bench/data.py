"""The benchmarks' datasets."""

import gzip
import io
import math
import os
import shutil
import struct
import tarfile
import zlib
from pathlib import Path

import crc32c
import numpy as np
from PIL import Image

from recordings import SPEECH, write_speech
from settings import (
    BATCH_SIZE,
    FASHION,
    HOLO_FRAME,
    MXNET_WORKLOADS,
    OTHER_CODECS,
    PHOTO_WORKLOADS,
    SMALL_SIDE,
    Run,
    Settings,
    find_photos,
)
from video_files import write_videos


def default_photos() -> Path:
    return Path(os.environ.get("FEEDLINE_TEST_DATA", "../shared/data")) / "photos"


def saved_as(photo: Path, codec: str) -> tuple[str, bytes]:
    """Its ending and its contents."""
    if codec not in OTHER_CODECS:
        return "jpg", photo.read_bytes()
    ending, kind, options = {
        "png": ("png", "PNG", {}),
        "progressive": ("jpg", "JPEG", {"quality": 90, "progressive": True}),
        "webp": ("webp", "WEBP", {"quality": 90}),
    }[codec]
    buffer = io.BytesIO()
    Image.fromarray(np.asarray(Image.open(photo).convert("RGB"))).save(buffer, kind, **options)
    return ending, buffer.getvalue()


def copy_photos(source: Path, target: Path, at_least: int, codec: str = "") -> int:
    """Makes each class folder a separate copy of the photos, and returns the number of files."""
    photos = find_photos(source)
    # Whole batches, since DALI's epochs have no end of their own.
    count = math.ceil(at_least / BATCH_SIZE) * BATCH_SIZE
    for index, photo in enumerate(photos[:count]):
        ending, contents = saved_as(photo, codec)
        for copy, _ in enumerate(range(index, count, len(photos))):
            (target / str(copy)).mkdir(exist_ok=True)
            # With its number after its end, each copy is another image to the seek index.
            mark = b"%d" % copy if ending == "jpg" else b""
            (target / str(copy) / f"{index:07}.{ending}").write_bytes(contents + mark)
    return count


def write_yolo(folder: Path, photos: Path, at_least: int, classes: int = 80) -> int:
    """With as many boxes as an image of COCO has on average."""
    (folder / "images").mkdir()
    count, rng = copy_photos(photos, folder / "images", at_least), np.random.default_rng(0)
    for image in sorted(folder.glob("images/*/*")):
        labels = folder / "labels" / image.parent.name / f"{image.stem}.txt"
        labels.parent.mkdir(parents=True, exist_ok=True)
        boxes = np.c_[rng.uniform(0.2, 0.8, (7, 2)), rng.uniform(0.05, 0.4, (7, 2))]
        np.savetxt(labels, np.c_[rng.integers(classes, size=7), boxes], "%.6g")
    (folder / "data.yaml").write_text(f"train: images\nnc: {classes}\n")
    return count


def write_small_images(folder: Path, count: int = 51_200) -> int:
    shape = (count, SMALL_SIDE, SMALL_SIDE, 3)
    np.save(folder / "images.npy", np.random.default_rng(0).integers(0, 256, shape, np.uint8))
    return count


def write_fixed(folder: Path, copies: int) -> int:
    images = fashion("images")
    with (folder / "images").open("wb") as file:
        file.writelines([images, *[images[16:]] * (copies - 1)])
    return len(images) // 784 * copies


def fashion(kind: str) -> bytes:
    return gzip.decompress(next(FASHION.glob(f"train-{kind}-*")).read_bytes())


def framed(payload: bytes) -> bytes:
    """A TFRecord."""

    def checked(part: bytes) -> bytes:
        crc = crc32c.crc32c(part)
        return part + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)

    return checked(struct.pack("<Q", len(payload))) + checked(payload)


def example(image: bytes, label: int) -> bytes:
    def field(tag: int, body: bytes) -> bytes:
        size = [len(body)] if len(body) < 128 else [len(body) % 128 + 128, len(body) // 128]
        return bytes([tag * 8 + 2, *size]) + body

    def feature(name: bytes, kind: int, value: bytes) -> bytes:
        return field(1, field(1, name) + field(2, field(kind, field(1, value))))

    return field(1, feature(b"image", 1, image) + feature(b"label", 3, bytes([label])))


def write_tfrecord(folder: Path) -> int:
    images, labels = fashion("images")[16:], fashion("labels")[8:]
    records = [framed(example(images[i * 784 : (i + 1) * 784], n)) for i, n in enumerate(labels)]
    (folder / "data.tfrecord").write_bytes(b"".join(records))
    size = len(records[0])
    (folder / "data.idx").write_text("".join(f"{i * size} {size}\n" for i in range(len(records))))
    return len(records)


def write_tar(folder: Path, photos: Path, at_least: int) -> int:
    copies = folder / "copies"
    copies.mkdir()
    count = copy_photos(photos, copies, at_least)
    with tarfile.open(folder / "data.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
        for number, photo in enumerate(sorted(copies.glob("*/*"))):
            for ending, contents in ("jpg", photo.read_bytes()), ("cls", b"%d" % (number % 1000)):
                member = tarfile.TarInfo(f"{number:07}.{ending}")
                member.size = len(contents)
                archive.addfile(member, io.BytesIO(contents))
    shutil.rmtree(copies)
    return count


def write_recordio(folder: Path, photos: Path, at_least: int) -> int:
    copies = folder / "copies"
    copies.mkdir()
    count = copy_photos(photos, copies, at_least)
    magic = struct.pack("<I", 0xCED7230A)
    with (folder / "data.rec").open("wb") as records, (folder / "data.idx").open("w") as index:
        for number, photo in enumerate(sorted(copies.glob("*/*"))):
            payload = struct.pack("<IfQQ", 0, number % 1000, number, 0) + photo.read_bytes()
            assert magic not in payload, "it would have to be cut into parts"
            print(number, records.tell(), sep="\t", file=index)
            records.write(
                magic + struct.pack("<I", len(payload)) + payload + bytes(-len(payload) % 4)
            )
    shutil.rmtree(copies)
    return count


def write_holo(folder: Path, blocks: int = 48) -> int:
    block = np.random.default_rng(0).integers(0, 256, (256, *HOLO_FRAME), dtype=np.uint8)
    count, (height, width) = blocks * len(block), HOLO_FRAME
    with (folder / "data.holo").open("wb") as file:
        file.write(
            struct.pack("<4sHHIIIQ36x", b"HOLO", 7, 8, width, height, count, blocks * block.nbytes)
        )
        file.writelines([block.tobytes()] * blocks)
    return count


def make_dataset(workload: str, folder: Path, photos: Path, at_least: int) -> int:
    """Returns the number of samples."""
    if workload == "tfrecord":
        count = write_tfrecord(folder)
    elif workload.startswith("fixed"):
        count = write_fixed(folder, 86 if workload == "fixed-large" else 1)
    elif workload == "small":
        count = write_small_images(folder)
    elif workload == "npy":
        count = 1000
        for number in range(count):
            np.save(folder / f"{number:04}.npy", np.full((3, 224, 224), number, np.float32))
    elif workload == "tar":
        count = write_tar(folder, photos, at_least)
    elif workload in MXNET_WORKLOADS:
        count = write_recordio(folder, photos, at_least)
    elif workload == "holo":
        count = write_holo(folder)
    elif workload == "clips":
        count = write_videos(folder, find_photos(photos), at_least)
    elif workload in SPEECH:
        count = write_speech(folder, photos, at_least, workload)
    elif workload == "detect":
        count = write_yolo(folder, photos, at_least)
    else:
        count = copy_photos(photos, folder, at_least, workload)
    os.sync()
    return count


def prepare(run: Run, workload: str) -> Settings:
    """Makes a workload's dataset unless an earlier run left it, and warms the page cache."""
    kind = "photos" if workload in PHOTO_WORKLOADS and workload not in OTHER_CODECS else workload
    source = run.recordings if workload in SPEECH else run.photos
    name = f"{kind}-{run.samples}-{zlib.crc32(bytes(source.absolute())):08x}"
    folder, count = run.datasets.absolute() / name, run.datasets / f"{name}.count"
    if not count.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        count.write_text(str(make_dataset(workload, folder, source, run.samples)))
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass
    return Settings(str(folder), int(count.read_text()), run.threads, workload)

"""Writes the first inputs of each fuzzer: python seeds.py FOLDER"""

import gzip
import json
import shutil
import struct
import sys
import tarfile
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "python"))

from chunked_seeds import chunked

import writers as w
from images import encode, make_image
from tables import random_table
from tokens import llmc, megatron_index
from videos import write_video
from waveforms import manifest, stored, waveform

MOST_WAYS = 8
ARRAY = np.arange(24, dtype=np.uint8).reshape(4, 2, 3)


def run_length_bmp(bits, runs):
    palette = bytes(range(64))
    info = struct.pack("<IiiHHIIiiII", 40, 6, 2, 1, bits, 1 + (bits == 4), len(runs), 0, 0, 16, 0)
    return b"BM" + struct.pack("<III", 118 + len(runs), 0, 118) + info + palette + runs


def images(folder):
    image, exif = Image.fromarray(make_image(5, 7)), Image.Exif()
    exif[0x112] = 6
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        yield from (encode(image.convert(mode), kind) for kind in ("BMP", "PNG", "TIFF", "GIF"))
    yield from (encode(image.convert(mode), "PPM") for mode in ("1", "L", "RGB"))
    yield from (encode(image, kind, exif=exif) for kind in ("JPEG", "PNG", "WEBP", "TIFF"))
    yield encode(ARRAY[0].astype("uint16"), "PNG")
    yield from (encode(image, "JPEG2000", no_jp2=raw) for raw in (False, True))
    yield from (encode(ARRAY[0].astype(kind), "TIFF") for kind in ("uint16", "float32"))
    yield from (run_length_bmp(bits, b"\3\1\0\3\1\2\3\0\0\0\0\2\1\0\2\2\0\1") for bits in (4, 8))
    yield from (b"P1 2 2 0 1 1 0", b"P2\n# a\n2 1 999 7 300\n", b"P3 1 1 9 1 2 3\n")


def jpeg(folder):
    image = make_image(19, 35)
    for subsampling, restarts in [(0, 0), (1, 2), (2, 0), (2, 1)]:
        options = {"subsampling": subsampling, "restart_marker_blocks": restarts}
        yield encode(image, "JPEG", progressive=True, **options) + bytes(20)
    yield encode(image[..., 0], "JPEG", progressive=True) + bytes(20)


def audio(folder):
    for channels in (1, 2):
        for subtype in ("PCM_S8", "PCM_16"):
            for level in (0, 1):
                yield stored(
                    waveform(300, channels), 8000, "FLAC", subtype, compression_level=level
                )
    yield stored(np.zeros(9000), 8000, "FLAC")
    yield from (stored(waveform(300, 2), 8000, kind) for kind in ("WAV", "NIST", "MP3", "AIFF"))


def records(folder):
    framed = w.tfrecord([w.example({"a": [1]}), b"", b"abc"])
    yield from (framed, gzip.compress(framed), zlib.compress(framed))
    yield bytes.fromhex("28b52ffd0458610000612c620a312c320a332c340ae1b3cb2e")
    yield w.recordio([w.image_record(1, b"abcd" + w.MAGIC * 2), w.image_record(2, b"", 1)])
    yield w.recordio([w.image_record([2, 3], b""), *[w.image_record([1, 1], b"a", 1)] * 2])
    yield w.recordio([w.image_record([2, 5, 1, 0.1, 0.1, 0.5, 0.5], encode(ARRAY, "PPM"))] * 2)
    yield w.database(folder / "a", [b"a", b"bc" * 1500]).read_bytes()
    yield w.database(folder / "b", [b"a" * 1500] * 3).read_bytes()


def messages(folder):
    features = {"a": [1.5, 2.5], "b": [1, -2], "c": [b"ab"], "d": [b"a", b"b"], "e": []}
    for packed in (False, True):
        yield w.example(features, {"f": [[1], [2]], "g": [[b"a"]]}, packed)
    yield w.example(features) + b"NEXT" + w.example({"a": [1.5]})
    size = w.field(1, 3) + w.field(2, 1) + w.field(3, 1) + w.field(5, 2)
    yield from (size + w.field(4, b"abc"), size + w.field(6, 1.5) * 3, size + w.field(7, 1))
    image = w.field(1, w.field(1, 1) * 2 + w.field(1, 3) + w.field(2, 3) + w.field(5, b"abc"))
    integers, floats = w.field(1, w.field(2, 2) + w.field(4, b"\1\2")), w.field(1, w.field(3, 0.5))
    yield image + integers + w.field(1, w.field(3, 0.5) * 2) + integers
    yield w.field(1, w.field(2, 4) + w.field(6, b"jpeg")) + floats + floats
    yield w.field(1, 1) + w.field(2, w.field(2, w.field(1, 3))) + w.field(5, 0.5)


def archives(folder):
    members = [("a.jpg", b"ab"), ("a.cls", b"1"), ("b.txt.gz", gzip.compress(b"a")), ("d", None)]
    yield from (w.tar(members), gzip.compress(w.tar(members)))
    for kind in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        yield w.tar([("é" * 40 + "/" + "a" * 40 + ".json", b"{}")], kind)
    yield from (w.npz(save, a=ARRAY, b=ARRAY[:, 0]) for save in (np.savez, np.savez_compressed))


def arrays(folder):
    for array in (ARRAY, ARRAY.astype(">f4"), np.asfortranarray(ARRAY), ARRAY[:0], np.bool_(1)):
        yield from (w.npy(array, version) for version in ((1, 0), (3, 0)))
    yield from (w.idx(ARRAY), w.idx(ARRAY.astype("f4")))
    yield from (w.holo(ARRAY, {"a": [1]}), w.holo(ARRAY.astype(">u2")))
    yield w.holo(ARRAY.astype("f4"), kind=2)


def tables(folder):
    yield from (b'\xef\xbb\xbf# a\r\nx,"y",z\r\n1,"2",\r\n-3e2,nan,4\r\n,,\r\n', b"1\t2\t3\n")
    yield from (b"title\nx;y\n1,5;2\n", b"+1 qid:3 1:0.5 4:2 # a\n-1 3:1 2:1\n", b"1,4 0:1\n2 1:1")


def columns(folder):
    for seed in range(12):
        table = random_table(np.random.default_rng(seed))[:7]
        codec = ["none", "none", "snappy", "zstd"][seed % 4]
        options = {
            "use_dictionary": seed < 6,
            "write_page_index": seed % 2,
            "store_schema": seed == 0,
        }
        pq.write_table(
            table,
            folder / "a",
            compression=codec,
            data_page_version=f"{1 + seed % 3 % 2}.0",
            **options,
        )
        yield (folder / "a").read_bytes()
        with (pa.ipc.new_file if seed % 2 else pa.ipc.new_stream)(
            folder / "a", table.schema
        ) as file:
            file.write(table)
        yield (folder / "a").read_bytes()
    delta = {"n": "DELTA_BINARY_PACKED", "s": "DELTA_BYTE_ARRAY", "f": "BYTE_STREAM_SPLIT"}
    table = pa.table(
        {"n": [1, 9, 3], "s": ["ab", "ac", None], "f": [0.5, 1, 2], "large": [bytes(40_000)] * 3}
    )
    pq.write_table(
        table, folder / "a", use_dictionary=False, column_encoding=delta, store_schema=False
    )
    yield (folder / "a").read_bytes()
    yield from (
        b'{"x": [[1, 2.5]], "a": {"b": "\\ud83d"}}\n{"x": NaN}\n',
        b'[{"a": [{}]},\n{"a": 1}]',
    )
    yield b'text,n\n"a ""b""",1\nc,\n'
    yield bytes([0, 100, 0]) + pa.compress(b"abc" * 23333 + b"a", "snappy", asbytes=True)
    label = b"  - name: x\n    dtype: {class_label: {names: {0: a}}}\n"
    yield b"---\ndataset_info:\n  features: &a\n" + label + b"b: *a\n---\n"


def tokens(folder):
    yield from (
        megatron_index([[[1, 2], [3]], [[4] * 9]]),
        llmc([50256, 1, 50256]),
        w.npy(ARRAY.ravel()),
    )


def lists(folder):
    yield from (b'name,label\r\n"a, b.jpg",1\r\nc\\d.jpg,2\r\n', b"a b.jpg 0.5 1\nc.jpg 1\n")
    yield from (b"a.mp4 1 0.5 -2\n", b"0\t0\n1\t32\n", b"0\t1\t2\ta.jpg\n", b"0 30\n")
    yield b"v1.2 1\njpg 512 2 a.jpg\n"
    line = {"audio_filepath": "a.wav", "duration": 1.5, "offset": 0, "text": "é"}
    yield manifest(line, "", {**line, "duration": 20, "other": [{}]})


def coco(folder):
    shapes = [[[1, 1, 5, 1, 3, 4]], {"size": [5, 7], "counts": [3, 4, 28]}]
    shapes += [{"size": [5, 7], "counts": "34l0"}]
    thing = {"id": 1, "image_id": 1, "category_id": 2, "bbox": [1, 1, 3, 2], "iscrowd": 0}
    document = {
        "images": [{"id": 1, "file_name": "a.png", "height": 5, "width": 7}],
        "categories": [{"id": 2, "name": "a", "keypoints": ["b"]}],
    }
    for shape in shapes:
        things = [{**thing, "segmentation": shape, "keypoints": [1, 2, 2]}]
        yield json.dumps({**document, "annotations": things}, separators=",:").encode()
    yield json.dumps(document).replace("1", '"x"').encode()


def detection(folder):
    yield b"path: .\ntrain: [., a.txt]\nnames: {0: a}\nkpt_shape: [2, 3]\nflip_idx: [1, 0]\n"
    yield b"classes = 1\nnames = a.txt\n"
    yield from (b"0 0.5 0.5 0.2 0.2 0.1 0.1 2\n", b"1 0.1 0.1 0.9 0.2 0.5 0.8\r\n")
    box = b"<bndbox><xmin>0</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox>"
    yield (
        b"<annotation><object><name>a</name><difficult>1</difficult>%s</object></annotation>" % box
    )


def settings(folder):
    yield from (bytes([kind]) + text for kind in range(8) for text in (b"1.5GiB", b'{"a":[1]}'))
    yield from (b"(3, 2L)", b"a{01..3}{b,c}", b"s3://a/b/../c d", b"http://a:b@c/d%20?e=f")
    yield b'status:206\nContent-Range:bytes 7-106/200\nETag:W/"a"\nRetry-After:1\n' * 2
    yield b"status:200\nContent-Length:9\n" * 2
    yield b"[profile default]\nregion = a\n; b\naws_access_key_id: c\n"
    yield b'{"version":1,"seed":-1,"epoch":2,"position":4,"world_size":1,"drawn_hash":""}'


def video(folder):
    codecs = {"a.mp4": "libx264", "a.mkv": "libvpx-vp9", "a.avi": "mpeg4", "a.ts": "mpeg2video"}
    for name, codec in {**codecs, "a.h264": "libx264", "a.y4m": "rawvideo"}.items():
        yield write_video(folder / name, 4, codec, (16, 16)).read_bytes()


def main(output):
    shutil.copytree(Path(__file__).parent / "seeds", output, dirs_exist_ok=True)
    targets = archives, arrays, coco, lists, messages, images, records, settings, audio, tables
    for target in (*targets, chunked, columns, tokens, detection, jpeg, video):
        (output / target.__name__).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            for number, file in enumerate(target(Path(folder))):
                for way in range(MOST_WAYS):
                    (output / target.__name__ / f"{number}-{way}").write_bytes(file + bytes([way]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Datasets that a default has changed since pickles of version 1."""

import json
import zlib

import numpy as np

import feedline as fl
import writers as w
from scenes import draw_objects, photo
from support import counting, write
from videos import write_video
from waveforms import manifest, stored, waveform

# A pickle holds absolute paths, and this one is the working folder on any machine.
HERE = "/proc/self/cwd"


def make_files(folder):
    for name, frames in {"a": 8, "b": 8, "c": 8, "short": 1}.items():
        write_video(folder / f"videos/{name}/v.mp4", frames)
    wav = stored(waveform(80), 8000)
    thing = {"image_id": 1, "category_id": 7, "bbox": [1, 2, 3, 4], "keypoints": [1, 1, 2, 5, 5, 2]}
    document = {
        "images": [{"id": 1, "file_name": "../turned/1.png", "height": 60, "width": 40}],
        "annotations": [thing],
        "categories": [{"id": 9}, {"id": 7, "keypoints": ["left", "right"]}],
    }
    write(folder, [f"splits/{split}/{name}/1.jpg" for split in ("train", "val") for name in "ab"])
    write(folder, [f"images/{i}.jpg" for i in (1, 2, 10)])
    write(folder, [f"masks/{i}_mask.png" for i in (1, 2, 10)])
    files = {
        "turned/1.png": photo(draw_objects(), 6),
        "coco/a.json": json.dumps(document).encode(),
        **dict.fromkeys(["audio/1.wav", "audio/2.mp3", "audio/3.wav"], wav),
        **{f"shards/{s}/0.tar": w.tar([(f"{s}.txt", s.encode())]) for s in ("train", "val")},
        "speech.json": manifest(
            *({"audio_filepath": "audio/1.wav"} | t for t in ({"text": "a"}, {}))
        ),
        "ids.csv": b"id,x\n123456789,1\n2,3\n",
        "zero.libsvm": b"1 0:1 2:3\n0 1:2\n",
        "records.bin": b"abcdefg",
    }
    return write(folder, files)


def opened(name, **options):
    return fl.open(f"{HERE}/{name}", **options)


def clips(**options):
    return opened("videos", sequence_length=2, **options).select("label", "frame_numbers")


def twins(**options):
    masks = opened("masks", field="mask").select("mask")
    return fl.zip(opened("images"), masks, **options)


def mirrored(**options):
    dataset = opened("coco/a.json", keypoints=True, file_root=f"{HERE}/coco")
    return dataset.map("image", fl.image.decode(), fl.image.random_flip(1), **options)


# As they were made for stored/datasets-1.pickle.
DATASETS = {
    "orientation": lambda: opened("turned").map("image", fl.image.decode()),
    "annotations": mirrored,
    "flip pairs": lambda: mirrored(keypoints="keypoints").select("keypoints"),
    "splits on disk": lambda: opened("splits"),
    "splits of shards": lambda: opened("shards"),
    "audio folder": lambda: opened("audio"),
    "short video": clips,
    "split of clips": lambda: clips()[:12].split([0.5, 0.5])[0],
    "split of a mix": lambda: fl.mix([counting(4), counting(9)], [1, 1]).split([0.5, 0.5])[0],
    "zip": twins,
    "manifest": lambda: opened("speech.json"),
    "csv": lambda: opened("ids.csv"),
    "libsvm": lambda: opened("zero.libsvm"),
    "fixed_length": lambda: opened("records.bin", record_bytes=2),
}


def checksums(loader):
    """Of each field, over the rest of the epoch."""
    sums = {}
    for batch in loader:
        for name, rows in batch.items():
            data = b"".join(np.asarray(row).tobytes() for row in rows)
            sums[name] = zlib.crc32(data, sums.get(name, 0))
    return sums

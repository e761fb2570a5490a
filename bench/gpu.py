"""The GPU benchmarks: each of Feedline's paths beside its peers, in turns, on one GPU.

python gpu.py FOLDER_OF_JPEGS VIDEO
"""

import importlib.util
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import feedline as fl
from contenders import on_gpu
from settings import CROP, MEAN, STD

ROUNDS = 5
BATCH_SIZE = 256
PHOTOS = 50 * BATCH_SIZE
THREADS = len(os.sched_getaffinity(0))
MEBIBYTE = 1 << 20

# Runs an epoch, and yields its batches.
Epoch = Callable[[], Iterable[Any]]


def ours(dataset: fl.Dataset, batch_size: int) -> Epoch:
    loader = fl.Loader(dataset, batch_size, shuffle=True, device="cuda", output="torch")
    field = next(iter(dataset.schema))
    return lambda: (batch[field] for batch in loader)


def rate(epoch: Epoch) -> float:
    # Lets the last contender's prefetching end.
    time.sleep(0.3)
    started = time.perf_counter()
    samples = sum(len(batch) for batch in epoch())
    torch.cuda.synchronize()
    return samples / (time.perf_counter() - started)


def compare(workload: str, unit: str, contenders: dict[str, Epoch]) -> None:
    """The first contender is the one whose ratios are printed."""
    rounds = [[rate(epoch) for epoch in contenders.values()] for _ in range(1 + ROUNDS)][1:]
    for place, name in enumerate(contenders):
        speed = statistics.median(rates[place] for rates in rounds)
        ratio = statistics.median(rates[0] / rates[place] for rates in rounds)
        print(f"| {workload} | {name} | {speed:,.0f} {unit} | {ratio:.2f} |", flush=True)


def plain_copies(source: Any, count: int) -> Epoch:
    target = torch.empty_like(source, device="cuda")
    return lambda: (target.copy_(source, non_blocking=True) for _ in range(count))


def copies() -> None:
    rows = fl.readers.python(np.ones((1024, MEBIBYTE), np.uint8)).cache()
    pinned = torch.ones((BATCH_SIZE, MEBIBYTE), dtype=torch.uint8).pin_memory()
    loader = ours(fl.concat([rows] * 32), BATCH_SIZE)
    compare("copy", "MiB/s", {"Feedline": loader, "pinned memcpy": plain_copies(pinned, 128)})

    resident = torch.ones((512, MEBIBYTE), dtype=torch.uint8, device="cuda")
    loader = ours(fl.concat([fl.concat([rows] * 8).cache("cuda")] * 32), len(resident))
    compare("gather", "MiB/s", {"Feedline": loader, "device memcpy": plain_copies(resident, 512)})


def train(photos: Path, folder: Path) -> None:
    originals = [path.read_bytes() for path in sorted(photos.glob("*.[jJ][pP]*[gG]"))]
    (folder / "0").mkdir()
    files = [folder / f"0/{number:05}.jpg" for number in range(PHOTOS)]
    for number, file in enumerate(files):
        file.write_bytes(originals[number % len(originals)])

    def with_share(share: float | None) -> Epoch:
        fl.configure(gpu_jpeg_share=share)
        ops = fl.image.random_resized_crop(CROP), fl.image.random_flip()
        decode, normalize = fl.image.decode(device="cuda"), fl.image.normalize(MEAN, STD)
        return ours(fl.open(folder).map("image", decode, *ops, normalize), BATCH_SIZE)

    contenders = {
        "Feedline": with_share(None),
        **{f"Feedline, gpu_jpeg_share={n}": with_share(n) for n in (0, 0.25, 0.75, 1)},
        "torch DataLoader": on_gpu.data_loader(files, BATCH_SIZE, THREADS),
        "torchvision decode_jpeg": on_gpu.torchvision_jpeg(files, BATCH_SIZE, THREADS),
    }
    if importlib.util.find_spec("nvidia") and importlib.util.find_spec("nvidia.dali"):
        contenders["DALI, mixed"] = on_gpu.dali_mixed(files, BATCH_SIZE, THREADS)
    else:
        print("| train | DALI | not installed | |")
    compare("train", "images/s", contenders)


def arrays(folder: Path) -> None:
    for number in range(2048):
        np.save(folder / f"{number:04}.npy", np.full((3, CROP, CROP), number, "f", order="F"))
    contenders = {
        f"device={device!r}": ours(fl.open(folder, device=device), 64) for device in ("cuda", "cpu")
    }
    compare("npy, Fortran order", "files/s", contenders)


def clips(video: Path) -> None:
    def on(device: str) -> Epoch:
        options = {"sequence_length": 16, "stride": 2, "clips": "random", "clips_per_video": 256}
        return ours(fl.readers.video_resize(video, size=[CROP, CROP], device=device, **options), 8)

    compare("clips", "clips/s", {"NVDEC": on("cuda"), "CPU": on("cpu")})


def main(photos: Path, video: Path) -> None:
    print(f"{torch.cuda.get_device_name()}, {THREADS} threads\n")
    print("| Workload | Loader | Rate | The first's ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as images, tempfile.TemporaryDirectory() as files:
        train(photos, Path(images))
        copies()
        arrays(Path(files))
        clips(video)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

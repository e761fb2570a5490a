"""The GPU benchmarks: each of Feedline's paths beside its peers, on one GPU.

python gpu.py train FOLDER_OF_JPEGS | clips VIDEO | copies | arrays
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import feedline as fl
from contenders import on_gpu
from settings import CLIP_FRAMES, CLIP_STRIDE, CROP, MEAN, STD

ROUNDS = 3
BATCH_SIZE = 256
PHOTOS = 50 * BATCH_SIZE
CLIPS = 256
THREADS = len(os.sched_getaffinity(0))
MEBIBYTE = 1 << 20

# Runs an epoch, and yields its batches.
Epoch = Callable[[], Iterable[Any]]


class Ours:
    def __init__(self, dataset: fl.Dataset, batch_size: int) -> None:
        self._loader = fl.Loader(dataset, batch_size, shuffle=True, device="cuda", output="torch")
        self._field = next(iter(dataset.schema))

    def __call__(self) -> Iterable[Any]:
        return (batch[self._field] for batch in self._loader)

    def decoders(self) -> str:
        counts = self._loader.stats().items()
        return ", ".join(f"{key} {n}" for key, n in counts if n and key.startswith(("nv", "cu")))


def rate(epoch: Epoch) -> float:
    started = time.perf_counter()
    samples = sum(len(batch) for batch in epoch())
    torch.cuda.synchronize()
    return samples / (time.perf_counter() - started)


def compare(unit: str, contenders: dict[str, Callable[[], Epoch]]) -> bool:
    """Prints each row once it is known, and returns whether every contender ran.

    A contender lives only while it is measured, so that it takes no time from the next.
    """
    print(f"| Loader | First epoch | Later, {unit} | The first row's ratio | Decoders |")
    print("|---|---|---|---|---|")
    speeds: dict[str, float] = {}
    for name, make in contenders.items():
        try:
            epoch = make()
            first, *later = (rate(epoch) for _ in range(1 + ROUNDS))
        except Exception as error:
            print(f"| {name} | failed: {str(error)[:300]!r} | | | |")
            continue
        speeds[name] = statistics.median(later)
        ratio = speeds.get(next(iter(contenders)), np.nan) / speeds[name]
        decoders = epoch.decoders() if isinstance(epoch, Ours) else ""
        print(f"| {name} | {first:,.0f} | {speeds[name]:,.0f} | {ratio:.2f} | {decoders} |")
        del epoch
    return len(speeds) == len(contenders)


def plain_copies(source: Any, count: int) -> Epoch:
    target = torch.empty_like(source, device="cuda")
    return lambda: (target.copy_(source, non_blocking=True) for _ in range(count))


def copies(_folder: Path) -> bool:
    rows = fl.readers.python(np.ones((1024, MEBIBYTE), np.uint8)).cache()
    ones = partial(torch.ones, dtype=torch.uint8)
    uploads: dict[str, Callable[[], Epoch]] = {
        "Feedline": lambda: Ours(fl.concat([rows] * 32), BATCH_SIZE),
        "pinned memcpy": lambda: plain_copies(ones((BATCH_SIZE, MEBIBYTE)).pin_memory(), 128),
    }
    gathers: dict[str, Callable[[], Epoch]] = {
        "Feedline, cached": lambda: Ours(
            fl.concat([fl.concat([rows] * 8).cache("cuda")] * 32), 512
        ),
        "device memcpy": lambda: plain_copies(ones((512, MEBIBYTE), device="cuda"), 512),
    }
    return compare("MiB/s", uploads) & compare("MiB/s", gathers)


def train(folder: Path, photos: Path) -> bool:
    originals = [path.read_bytes() for path in sorted(photos.glob("*.[jJ][pP]*[gG]"))]
    (folder / "0").mkdir()
    files = [folder / f"0/{number:05}.jpg" for number in range(PHOTOS)]
    for number, file in enumerate(files):
        # The number after the image's end makes each a new file to the seek index.
        file.write_bytes(originals[number % len(originals)] + str(number).encode())

    def with_share(share: float | None) -> Epoch:
        fl.configure(gpu_jpeg_share=share, cache=folder / f".cache-{share}")
        ops = fl.image.random_resized_crop(CROP), fl.image.random_flip()
        decode, normalize = fl.image.decode(device="cuda"), fl.image.normalize(MEAN, STD)
        return Ours(fl.open(folder).map("image", decode, *ops, normalize), BATCH_SIZE)

    peer = files, BATCH_SIZE, THREADS
    loads = (0.65, 0.85, 1) if on_gpu.has_dali() else ()
    return compare(
        "images/s",
        {
            "Feedline": partial(with_share, None),
            **{f"DALI, hw_decoder_load={n}": partial(on_gpu.dali_mixed, *peer, n) for n in loads},
            "torch DataLoader": partial(on_gpu.data_loader, *peer),
            **{f"Feedline, gpu_jpeg_share={n}": partial(with_share, n) for n in (0, 0.25, 0.75, 1)},
            "torchvision decode_jpeg": partial(on_gpu.torchvision_jpeg, *peer),
        },
    )


def arrays(folder: Path) -> bool:
    for number in range(2048):
        np.save(folder / f"{number:04}.npy", np.full((3, CROP, CROP), number, "f", order="F"))

    def on(device: str) -> Epoch:
        return Ours(fl.open(folder, device=device), 64)

    return compare("files/s", {f"device={name!r}": partial(on, name) for name in ("cuda", "cpu")})


def clips(_folder: Path, video: Path) -> bool:
    def on(device: str) -> Epoch:
        options = {"sequence_length": CLIP_FRAMES, "stride": CLIP_STRIDE, "size": [CROP, CROP]}
        dataset = fl.readers.video_resize(
            video, clips="random", clips_per_video=CLIPS, device=device, **options
        )
        return Ours(dataset, 8)

    contenders: dict[str, Callable[[], Epoch]] = {
        "Feedline, NVDEC": partial(on, "cuda"),
        "Feedline, CPU": partial(on, "cpu"),
    }
    if on_gpu.has_dali():
        contenders["DALI"] = partial(on_gpu.dali_clips, video, 8, CLIPS, THREADS)
    if on_gpu.has_torchcodec():
        contenders["torchcodec"] = partial(on_gpu.torchcodec_clips, video, 8, CLIPS, THREADS)
    return compare("clips/s", contenders)


def main(name: str, *paths: str) -> int:
    workloads: dict[str, Callable[..., bool]] = {
        own.__name__: own for own in (train, clips, copies, arrays)
    }
    absent = "" if on_gpu.has_dali() else ". DALI is not installed"
    print(f"{torch.cuda.get_device_name()}, {THREADS} threads{absent}\n")
    with tempfile.TemporaryDirectory() as folder:
        return 0 if workloads[name](Path(folder), *map(Path, paths)) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""Rows and patches of arrays in Zarr, HDF5 and .npy files."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from array_settings import ROW_SHAPE, VOLUME_SHAPE
from contender import Contender, megabytes
from peers import Peer, install
from results import RATIO, Row
from rounds import summary, take_turns
from settings import Run, Settings, find_photos
from workloads import Workload

SHARD_ROWS = 1024
VOLUME_CHUNK = (64, 64, 64)
# Ten times the 512 MiB of the chunk cache, or the 256 MiB of a small file's copy in memory.
LARGE_VOLUMES = {"patches-large": 36, "patches-zarr-large": 72}
MILLION = 1_000_000

PEERS = {
    "tensorstore": Peer(
        "with_tensorstore",
        "tensorstore",
        ("chunks", "patches-zarr", "patches-zarr-large"),
        ("tensorstore",),
    ),
    "h5py": Peer("with_h5py", "h5py", ("hdf5", "hdf5-auto", "hdf5-auto-large"), ("h5py",)),
    "memmap": Peer("with_memmap", "h5py", ("patches", "patches-large"), ("h5py",)),
}
TITLES = {"tensorstore": "TensorStore", "memmap": "NumPy's memmap"}

_PATCHES = "Random cubes of 96 come from int16 volumes of 256x384x384, in batches of 4. "
_AUTO = (
    "This is `hdf5` with the chunks that h5py chooses by itself, which cut across rows. "
    "h5py has a chunk cache of 512 MiB in each worker. An epoch takes its rows at random. "
)
WORKLOADS = {
    "chunks": Workload(
        "Rows of a sharded Zarr",
        "Rows of 128x128x3, cut from the photos, are each a zstd chunk in shards of 1,024. "
        "They are shuffled, in batches of 64. Nobody keeps a decoded chunk.",
        samples=8192,
        in_chart=True,
    ),
    "hdf5": Workload(
        "Rows of an HDF5 file",
        "The rows of `chunks` are each a gzip chunk. h5py runs in a worker process for each "
        "thread, and writes into shared memory. Nobody keeps a decoded chunk.",
        samples=4096,
        in_chart=True,
    ),
    "hdf5-auto": Workload(
        "HDF5 with automatic chunks", _AUTO + "The array has 200 MB.", samples=4096
    ),
    "hdf5-auto-large": Workload(
        "The same, larger than the chunk cache",
        "This is `hdf5-auto` with a chunk cache of 40 MiB for both, and an array ten times "
        "that. Feedline decodes it into its disk cache during the first epoch. h5py's epochs are "
        "cut short.",
        samples=8192,
    ),
    "patches": Workload(
        "Patches of a .npy volume",
        _PATCHES
        + "There is one volume, which Feedline keeps in memory. NumPy copies from a memmap "
        "on as many threads, into batches that it uses again.",
        samples=1024,
    ),
    "patches-large": Workload(
        "Patches of many .npy volumes",
        "This is `patches` with 36 volumes, which are ten times what Feedline keeps in memory.",
        samples=1008,
    ),
    "patches-zarr": Workload(
        "Patches of a Zarr volume",
        _PATCHES
        + "There is one volume, in zstd chunks of 64 cubed. Both have a chunk cache of 512 MiB.",
        samples=1024,
    ),
    "patches-zarr-large": Workload(
        "Patches of many Zarr volumes",
        "This is `patches-zarr` with 72 volumes, which are ten times the chunk cache.",
        samples=288,
    ),
    "million-chunks": Workload(
        "A million chunks",
        "A new process opens an array of a million rows, each a chunk of 16 bytes, and takes one "
        "shuffled batch. Then it reads a whole epoch.",
        rounds=3,
    ),
}


def photo_rows(run: Run) -> np.ndarray:
    from PIL import Image

    photos = [
        np.asarray(Image.open(path).convert("RGB").resize((256, 256)))
        for path in find_photos(run.photos)
    ]
    rng, side = np.random.default_rng(0), ROW_SHAPE[0]
    corners = rng.integers(0, 256 - side, (run.samples, 2))
    return np.stack(
        [photos[n % len(photos)][y : y + side, x : x + side] for n, (y, x) in enumerate(corners)]
    )


def volume() -> np.ndarray:
    """Smooth shapes under noise, as in a CT scan."""
    z, y, x = (np.sin(np.arange(n, dtype=np.float32) / 23) for n in VOLUME_SHAPE)
    shapes = 600 * z[:, None, None] * y[:, None] * x
    noise = np.random.default_rng(0).standard_normal(VOLUME_SHAPE, np.float32)
    return np.array(shapes + 12 * noise, np.int16)


def write_dataset(run: Run, folder: Path) -> None:
    import h5py
    import zarr

    if run.workload == "chunks":
        shards = (SHARD_ROWS, *ROW_SHAPE)
        zarr.create_array(
            folder / "0.zarr", data=photo_rows(run), chunks=(1, *ROW_SHAPE), shards=shards
        )
    elif run.workload.startswith("hdf5"):
        with h5py.File(folder / "0.h5", "w") as file:
            chunks = (1, *ROW_SHAPE) if run.workload == "hdf5" else True
            file.create_dataset("array", data=photo_rows(run), chunks=chunks, compression="gzip")
    elif "zarr" in run.workload:
        zarr.create_array(folder / "0.zarr", data=volume(), chunks=VOLUME_CHUNK)
    else:
        np.save(folder / "0.npy", volume())
    (first,) = folder.iterdir()
    for number in range(1, LARGE_VOLUMES.get(run.workload, 1)):
        (shutil.copytree if first.is_dir() else shutil.copy)(first, first.with_stem(str(number)))


def prepare(run: Run) -> Settings:
    folder = run.datasets / f"{run.workload}-{run.samples}"
    if not folder.exists():
        unfinished = run.datasets / f"{folder.name}.part"
        unfinished.mkdir(parents=True)
        write_dataset(run, unfinished)
        unfinished.rename(folder)
    return Settings(str(folder), run.samples, run.threads, run.workload)


def race(run: Run) -> list[Row]:
    settings = prepare(run)
    contenders = [Contender("Feedline", Path(sys.executable), "array_readers", settings)]
    for name, peer in PEERS.items():
        python = (
            install(peer, run.environments)
            if name in run.peers and run.workload in peer.workloads
            else None
        )
        # A whole epoch would take it minutes.
        own = settings._replace(samples=128) if run.workload == "hdf5-auto-large" else settings
        if python:
            contenders.append(Contender(TITLES.get(name, name), python, peer.module, own))
            contenders[-1].name += f" {contenders[-1].version}"
    return summary(take_turns(contenders, run.rounds), RATIO)


def write_million(folder: Path) -> Iterator[tuple[str, Path]]:
    import h5py

    rows = np.arange(4 * MILLION, dtype=np.int32).reshape(MILLION, 4)
    for title, libver in ("HDF5, oldest index", "earliest"), ("HDF5, latest index", "latest"):
        with h5py.File(folder / f"{libver}.h5", "w", libver=libver) as file:
            stored = file.create_dataset("array", rows.shape, rows.dtype, chunks=(1, 4))
            for start in range(0, MILLION, 1000):
                stored[start : start + 1000] = rows[start : start + 1000]
        yield title, folder / f"{libver}.h5"


def million_chunks(run: Run) -> list[Row]:
    table: list[Row] = []
    for title, path in write_million(run.folder):
        runs = [
            json.loads(subprocess.check_output([sys.executable, __file__, path]))
            for _ in range(run.rounds)
        ]
        table.append(
            {"File": title} | {key: statistics.median(r[key] for r in runs) for key in runs[0]}
        )
    return table


def time_million(path: str) -> dict[str, Any]:
    import feedline as fl

    started = time.perf_counter()
    batches = iter(fl.Loader(fl.open(path, rows=True), 256, shuffle=True))
    next(batches)
    first = time.perf_counter() - started
    assert all((batch["array"][:, 0] == 4 * batch.index).all() for batch in batches)
    return {
        "Seconds to a batch": first,
        "Seconds for the epoch": time.perf_counter() - started,
        "Peak MB": megabytes(Path("/proc/self/status"), "VmHWM"),
    }


MEASURES: dict[str, Callable[[Run], list[Row]]] = dict.fromkeys(WORKLOADS, race)
MEASURES["million-chunks"] = million_chunks

if __name__ == "__main__":
    print(json.dumps(time_million(sys.argv[1])))

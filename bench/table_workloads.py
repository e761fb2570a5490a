"""Parquet files, against Hugging Face's `datasets`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from contender import Contender
from data import prepare
from peers import Peer, install
from results import RATIO, Row
from rounds import summary, take_turns
from settings import Run, Settings
from workloads import Workload

TEXT_BYTES = 180
PEERS = {
    "datasets": Peer(
        "with_datasets",
        "datasets",
        ("hub", "rows", "rows-large"),
        ("datasets", "torch", "torchvision"),
        ("python=3.11", "pytorch=*=cpu*", "torchvision=*=cpu*", "datasets"),
    )
}
WORKLOADS = {
    "hub": Workload(
        "Training from Parquet",
        "This is `train` from one file that `datasets` wrote. `datasets` reads its Arrow copy, "
        "with torchvision in a DataLoader. pyarrow's default file has all images in one Snappy "
        "page.",
        samples=1000,
        in_chart=True,
    ),
    "rows": Workload(
        "Short rows of Parquet",
        "Rows of 180 bytes of text and a label are shuffled, in batches of 256, from pyarrow's "
        "default file. `datasets` reads its Arrow copy, a batch at a time in each worker of a "
        "DataLoader. Feedline keeps the decoded pages in its chunk cache, as it does by default.",
        samples=200_000,
        rounds=7,
        in_chart=True,
    ),
    "rows-large": Workload(
        "Ten times the rows",
        "This is `rows` with 360 MB of text. With a chunk cache a tenth of that, Feedline moves "
        "the rows to its disk cache during the first epoch.",
        samples=2_000_000,
        rounds=3,
    ),
    "parquet-open": Workload(
        "Opening many Parquet files",
        "`fl.open` reads the footers of local files, each a link to one of 36 MB.",
        samples=1000,
        rounds=1,
    ),
}


def write_rows(path: Path, count: int) -> None:
    """Words of Zipf's frequencies, which compress about as English does."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    rng = np.random.default_rng(0)
    words = [bytes(rng.integers(97, 123, n, np.uint8)) + b" " for n in rng.integers(2, 9, 30_000)]
    picks = rng.zipf(1.2, count * TEXT_BYTES // 3) % len(words)
    letters = pa.py_buffer(b"".join(pa.array(words).take(picks).buffers()[2:]))
    offsets = pa.py_buffer(np.arange(count + 1, dtype=np.int32) * TEXT_BYTES)
    text = pa.StringArray.from_buffers(count, offsets, letters)
    pq.write_table(pa.table({"text": text, "label": rng.integers(0, 10, count)}), path)


def write_photos(folder: Path, photos: Settings) -> None:
    import datasets
    import pyarrow.parquet as pq

    datasets.disable_progress_bars()
    files = photos.labelled_files()
    columns = {
        "image": [Path(path).read_bytes() for path, _ in files],
        "label": [n for _, n in files],
    }
    source = datasets.Dataset.from_dict(columns)
    source.cast_column("image", datasets.Image()).to_parquet(folder / "datasets/data.parquet")
    (folder / "pyarrow").mkdir()
    pq.write_table(source.data.table, folder / "pyarrow/data.parquet")


def race(run: Run, ours: list[Contender], settings: Settings) -> list[Row]:
    if "datasets" in run.peers and (python := install(PEERS["datasets"], run.environments)):
        cache = {"HF_HOME": str(run.folder / "hf"), "HF_HUB_OFFLINE": "1"}
        ours.insert(1, Contender("datasets", python, "with_datasets", settings, **cache))
        ours[1].name += f" {ours[1].version}"
    return summary(take_turns(ours, run.rounds), RATIO)


def start(name: str, settings: Settings, **variables: str) -> Contender:
    return Contender(name, Path(sys.executable), "with_feedline", settings, **variables)


def hub(run: Run) -> list[Row]:
    photos = prepare(run, "train")
    write_photos(run.folder, photos)
    written = photos._replace(workload="hub", folder=str(run.folder / "datasets"))
    ours = [
        start("Feedline", written),
        start(
            "Feedline, pyarrow's default file", written._replace(folder=str(run.folder / "pyarrow"))
        ),
        start("Feedline, `train` from files", photos),
    ]
    return race(run, ours, written)


def rows(run: Run) -> list[Row]:
    (folder := run.folder / "rows").mkdir()
    write_rows(folder / "data.parquet", run.samples)
    settings = Settings(str(folder), run.samples, run.threads, run.workload)
    tenth = str(run.samples * TEXT_BYTES // 10)
    ours = [
        start("Feedline", settings),
        start(
            "Feedline, with a chunk cache a tenth of the data",
            settings,
            FEEDLINE_CHUNK_CACHE_BYTES=tenth,
        ),
    ]
    return race(run, ours, settings)


def parquet_open(run: Run) -> list[Row]:
    import feedline as fl

    def bytes_read() -> int:
        return int(Path("/proc/self/io").read_text().split()[1])

    write_rows(run.folder / "0.parquet", 200_000)
    for number in range(1, run.samples):
        (run.folder / f"{number}.parquet").hardlink_to(run.folder / "0.parquet")
    before, started = bytes_read(), time.perf_counter()
    count = len(fl.open(run.folder))
    seconds = time.perf_counter() - started
    each = (bytes_read() - before) / run.samples / 1000
    return [{"Files": run.samples, "Rows": count, "Seconds": seconds, "kB read of each": each}]


MEASURES: dict[str, Callable[[Run], list[Row]]] = {
    "hub": hub,
    "rows": rows,
    "rows-large": rows,
    "parquet-open": parquet_open,
}

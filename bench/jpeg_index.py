"""Photos with the JPEG seek index against the same without it, epoch by epoch."""

import statistics
import tempfile
import time
from pathlib import Path

import feedline as fl
from contenders.with_feedline import photo_loader
from data import prepare
from results import Row, ratios
from settings import Run, Settings

EPOCHS = (1, 2, 5)


def rate(settings: Settings, epoch: int, cache: str, index_bytes: int | None) -> float:
    """A loader of its own leaves nothing prefetched for the next epoch to profit from."""
    fl.configure(cache=cache, jpeg_index_bytes=index_bytes)
    with photo_loader(settings) as loader:
        loader.set_epoch(epoch)
        started = time.perf_counter()
        samples = sum(len(batch["image"]) for batch in loader)
        return samples / (time.perf_counter() - started)


def bytes_in(folder: str) -> int:
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def epochs_of(settings: Settings, rounds: int) -> list[Row]:
    """Each round starts with an empty index."""
    pairs: dict[int, list[tuple[float, float]]] = {epoch: [] for epoch in EPOCHS}
    for turn in range(rounds):
        with tempfile.TemporaryDirectory() as cache:
            for epoch in range(1, max(EPOCHS) + 1):
                limits = [None, 0][:: -1 if turn % 2 else 1] if epoch in EPOCHS else [None]
                rates = {limit: rate(settings, epoch, cache, limit) for limit in limits}
                if epoch in EPOCHS:
                    pairs[epoch].append((rates[None], rates[0]))
            share = bytes_in(cache) / bytes_in(settings.folder)
    fl.configure(cache=None, jpeg_index_bytes=None)

    rows: list[Row] = []
    for epoch, both in pairs.items():
        indexed, plain = zip(*both, strict=True)
        rows.append(
            {
                "Workload": f"`{settings.workload}`",
                "Epoch": epoch,
                "Images/s with the index": statistics.median(indexed),
                "Without": statistics.median(plain),
                "Ratio": ratios(indexed, plain),
                "Index, % of the JPEGs' size": 100 * share if epoch == max(EPOCHS) else None,
            }
        )
    return rows


def jpeg_index(run: Run) -> list[Row]:
    return [row for work in ("train", "val") for row in epochs_of(prepare(run, work), run.rounds)]

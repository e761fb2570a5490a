"""Photos with the JPEG seek index against the same without it, epoch by epoch."""

import statistics
import tempfile
import time
from pathlib import Path

import feedline as fl
from contenders.with_feedline import photo_loader
from settings import Settings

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


def jpeg_index(settings: Settings, rounds: int) -> None:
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

    print(f"| `{settings.workload}` epoch | With the index | Without | Ratio (range) |")
    print("|---|---|---|---|")
    for epoch, both in pairs.items():
        indexed, plain = map(statistics.median, zip(*both, strict=True))
        each = [a / b for a, b in both]
        ratio = f"{statistics.median(each):.2f} ({min(each):.2f} to {max(each):.2f})"
        print(f"| {epoch} | {indexed:.0f} | {plain:.0f} | {ratio} |")
    print(f"\nThe index takes {share:.2%} of the photos' size.\n")

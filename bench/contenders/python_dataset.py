"""One Python dataset under the loader that the variable LOADER names."""

import os
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from contenders import RunEpoch
from settings import BATCH_SIZE, CROP, MEAN, STD, Settings

VERSION = torch.__version__
LOADER = os.environ["LOADER"]
STEP_BATCH_SIZE = 8


class Busy:
    def __init__(self, size: int) -> None:
        self._size = size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> tuple[Any, int]:
        # By the thread's own clock, so that waiting for a core does not count as work.
        end = time.thread_time() + 0.0006
        while time.thread_time() < end:
            sum(range(200))
        return np.full((3, CROP, CROP), index, np.float32), index % 10


def image_folder(folder: str) -> Any:
    from torchvision import datasets, transforms

    steps = [transforms.RandomResizedCrop(CROP), transforms.RandomHorizontalFlip()]
    steps += [transforms.ToTensor(), transforms.Normalize(MEAN, STD)]
    return datasets.ImageFolder(folder, transforms.Compose(steps))


def make_loader(dataset: Any, batch_size: int, workers: int) -> Any:
    options = {"shuffle": True, "num_workers": workers, "persistent_workers": True}
    if LOADER == "torch":
        return torch.utils.data.DataLoader(dataset, batch_size, **options)
    import feedline as fl

    if LOADER == "compat":
        return fl.compat.torch.DataLoader(dataset, batch_size, **options)
    source = fl.readers.python(dataset, parallel="threads" if LOADER == "threads" else "processes")
    return fl.Loader(
        source, batch_size, shuffle=True, as_tuple=("0", "1"), output="torch", num_threads=workers
    )


def timed_steps(loader: Any, record: Path) -> Iterator[tuple[Any, Any]]:
    """Appends the mean time of an epoch's steps to `record`."""
    layers = [torch.nn.Linear(128, 128) if n % 2 else torch.nn.ReLU() for n in range(16)]
    network = torch.nn.Sequential(*layers)
    optimizer = torch.optim.SGD(network.parameters(), lr=1e-9)
    seconds = []
    for images, labels in loader:
        started = time.perf_counter()
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(images[:, 0, 0, :128]), labels).backward()
        optimizer.step()
        seconds.append(time.perf_counter() - started)
        yield images, labels
    with record.open("a") as file:
        print(statistics.mean(seconds), file=file)


def make_epoch(settings: Settings) -> RunEpoch:
    torch.set_num_threads(1)
    if settings.workload == "python-step":
        loader = make_loader(Busy(settings.samples), STEP_BATCH_SIZE, settings.threads)
        return lambda: timed_steps(loader, Path(settings.folder, LOADER))
    is_busy = settings.workload == "python"
    dataset = Busy(settings.samples) if is_busy else image_folder(settings.folder)
    loader = make_loader(dataset, BATCH_SIZE, settings.threads)
    return lambda: iter(loader)

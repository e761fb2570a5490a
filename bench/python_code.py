"""Users' own Python datasets in worker processes, beside torch's DataLoader."""

import json
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from contender import Contender
from data import prepare
from results import RATIO, Row, ratios
from rounds import summary, take_turns
from settings import Run, Settings
from workloads import Workload

WORKLOADS = {
    "python": Workload(
        "A dataset in pure Python",
        "Each sample holds the GIL for 0.6 ms and returns 600 kB, in shuffled batches of 50. "
        "Every loader keeps one worker process for each core.",
        samples=2000,
        in_chart=True,
    ),
    "image-folder": Workload(
        "torchvision's ImageFolder",
        "The dataset decodes, crops at random, flips and normalises with Pillow and torchvision's "
        "own transforms. Only the loader around it differs.",
        samples=500,
    ),
    "python-step": Workload(
        "A training step beside a Python dataset",
        "A small network takes one step for each batch of 8 from the dataset of `python`. Only the "
        "steps are timed, while the loader works on the next batches.",
        samples=1200,
    ),
}

_LOADERS = {
    "Feedline": "processes",
    "`fl.compat.torch.DataLoader`": "compat",
    "torch": "torch",
}


def _start(settings: Settings, loaders: dict[str, str]) -> list[Contender]:
    contenders = [
        Contender(name, Path(sys.executable), "python_dataset", settings, LOADER=loader)
        for name, loader in loaders.items()
    ]
    for contender in contenders:
        contender.name += f" {contender.version}" if contender.name == "torch" else ""
    return contenders


def python_dataset(run: Run) -> list[Row]:
    settings = Settings(str(run.folder), run.samples, run.threads, run.workload)
    return summary(take_turns(_start(settings, _LOADERS), run.rounds), RATIO)


def image_folder(run: Run) -> list[Row]:
    settings = prepare(run, "train")._replace(workload=run.workload)
    return summary(take_turns(_start(settings, _LOADERS), run.rounds), RATIO)


def python_step(run: Run) -> list[Row]:
    settings = Settings(str(run.folder), run.samples, run.threads, run.workload)
    loaders = _LOADERS | {"Feedline on threads": "threads"}
    contenders = _start(settings, loaders)
    take_turns(contenders, run.rounds)
    means = {
        contender.name: list(map(json.loads, (run.folder / loader).read_text().split()))[1:]
        for contender, loader in zip(contenders, loaders.values(), strict=True)
    }
    torch = means[contenders[2].name]
    return [
        {
            "Loader": name,
            "Step ms": 1000 * statistics.median(own),
            "Times the step beside torch": None if own is torch else ratios(own, torch),
        }
        for name, own in means.items()
    ]


MEASURES: dict[str, Callable[[Run], list[Row]]] = {
    "python": python_dataset,
    "image-folder": image_folder,
    "python-step": python_step,
}

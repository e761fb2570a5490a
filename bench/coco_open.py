"""How long it takes to open a large COCO file with its polygons, and to take one batch."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from contender import megabytes
from peers import installed_peers
from results import RATIO, Row, ratios
from settings import BATCH_SIZE, Run, find_photos

IMAGES = 39_000
OBJECTS_PER_IMAGE = 7


def write_annotations(path: Path) -> None:
    """As in COCO 2017: seven objects an image, of about 30 vertices with two decimals."""
    rng = np.random.default_rng(0)
    annotations = [
        {
            "segmentation": [rng.uniform(0, 480, 2 * rng.integers(6, 47)).round(2).tolist()],
            "area": rng.uniform(1, 9000),
            "iscrowd": 0,
            "image_id": int(image),
            "bbox": rng.uniform(1, 240, 4).round(2).tolist(),
            "category_id": number % 80 + 1,
            "id": number,
        }
        for number, image in enumerate(rng.integers(0, IMAGES, IMAGES * OBJECTS_PER_IMAGE))
    ]
    images = [
        {"file_name": f"{n}.jpg", "height": 480, "width": 640, "id": n} for n in range(IMAGES)
    ]
    categories = [{"id": n, "name": str(n)} for n in range(1, 81)]
    path.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )


def time_feedline(path: Path) -> float:
    import feedline as fl

    started = time.perf_counter()
    next(iter(fl.Loader(fl.open(path, polygon_masks=True), BATCH_SIZE)))
    return time.perf_counter() - started


def time_dali(path: Path) -> float:
    from nvidia import dali

    started = time.perf_counter()
    pipeline = dali.Pipeline(BATCH_SIZE, len(os.sched_getaffinity(0)), device_id=None)
    with pipeline:
        outputs = dali.fn.readers.coco(
            file_root=str(path.parent), annotations_file=str(path), polygon_masks=True
        )
        pipeline.set_outputs(*outputs)
    pipeline.run()
    return time.perf_counter() - started


def coco_open(run: Run) -> list[Row]:
    folder, photo = run.folder, find_photos(run.photos)[0]
    path = folder / "instances.json"
    write_annotations(path)
    shutil.copyfile(photo, folder / "0.jpg")
    for number in range(1, IMAGES):
        (folder / f"{number}.jpg").hardlink_to(folder / "0.jpg")

    def measure(python: str | Path, loader: str) -> list[float]:
        return list(json.loads(subprocess.check_output([python, __file__, loader, path])))

    dali = installed_peers(["dali"], run.workload, run.environments)["dali"]
    runs: dict[str, list[list[float]]] = {"DALI": [], "Feedline": [], "Feedline, cached": []}
    for _ in range(run.rounds):
        shutil.rmtree(os.environ["FEEDLINE_CACHE"])
        for name, results in runs.items():
            results.append(measure(dali if name == "DALI" else sys.executable, name))
    seconds = {name: [taken for taken, _ in results] for name, results in runs.items()}
    return [
        {
            "Loader": name,
            "Seconds": statistics.median(seconds[name]),
            "Peak MB": statistics.median(peak for _, peak in results),
            RATIO: None if name == "DALI" else ratios(seconds["DALI"], seconds[name]),
        }
        for name, results in runs.items()
    ]


if __name__ == "__main__":
    taken = (time_dali if sys.argv[1] == "DALI" else time_feedline)(Path(sys.argv[2]))
    print(json.dumps([taken, megabytes(Path("/proc/self/status"), "VmHWM")]))

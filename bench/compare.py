"""Runs workloads on Feedline and on its peers, side by side, and prints the ratios.

Each contender is a process of its own, in an environment of its own. After a first epoch, which is
reported separately, they take turns at one epoch a round. A ratio is the median over the rounds.
"""

import argparse
import os
import platform
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import catalog
import feedline as fl
from catalog import PEERS, WORKLOADS
from coco_open import coco_open
from contender import Contender
from data import default_photos, prepare
from import_time import import_time
from jpeg_index import jpeg_index
from peers import TITLES, install, installed_peers
from reopen import reopen
from results import RATIO, Row, store, table
from rounds import summary, take_turns
from settings import MXNET_WORKLOADS, Run, Settings, find_photos
from storage import billion, cold, remote
from video_memory import video_memory

BASELINE = "Baseline"
_NO_INDEX = {"Feedline without the seek index": {"FEEDLINE_JPEG_INDEX_BYTES": "0"}}
_LIBRARY = {"Feedline on libjpeg-turbo": {"FEEDLINE_OWN_JPEG_DECODER": "false"}}
_NO_RING = {"Feedline without io_uring": {"FORBID_IO_URING": "1"}}
# Feedline in other circumstances, each with the variables that bring them about.
VARIANTS = {
    "train": _NO_INDEX | _LIBRARY,
    "val": _NO_INDEX | _LIBRARY,
    "progressive": _LIBRARY,
    "tfrecord": _NO_RING,
    "fixed": _NO_RING,
    "fixed-large": _NO_RING,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./run bench",
        description=__doc__,
        epilog="\n".join(f"{name:19} {workload.title}" for name, workload in WORKLOADS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("workloads", nargs="+", choices=WORKLOADS, metavar="WORKLOAD")
    add("--photos", type=Path, default=default_photos(), help="a folder of JPEGs")
    add("--recordings", type=Path, default=default_photos().with_name("audio"), help="of speech")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    add("--baseline", type=Path, help="a Python with another Feedline: shown, but never stored")
    add("--rounds", type=int, help="in place of the workload's own number")
    add("--samples", type=int, help="the files to make, in place of the workload's own number")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--datasets", type=Path, help="a folder in which to keep the datasets for later runs")
    add("--results", type=Path, help="a JSON file to which each workload is added when it ends")
    add("--environments", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def start_feedline(name: str, settings: Settings, python: Path = Path(sys.executable)) -> Contender:
    module = "with_mxnet" if settings.workload in MXNET_WORKLOADS else "with_feedline"
    return Contender(name, python, module, settings)


def against_peers(run: Run) -> list[Row]:
    settings = prepare(run, run.workload)
    peers = installed_peers(run.peers, run.workload, run.environments)
    contenders = [start_feedline("Feedline", settings)]
    if run.baseline:
        contenders.append(start_feedline(BASELINE, settings, run.baseline))
    for name, python in peers.items():
        contenders.append(Contender(TITLES.get(name, name), python, PEERS[name].module, settings))
    for contender in contenders[1:]:
        contender.name += f" {contender.version}"
    for name, variables in VARIANTS.get(run.workload, {}).items():
        contenders.append(
            Contender(name, Path(sys.executable), "with_feedline", settings, **variables)
        )
    return summary(take_turns(contenders, run.rounds), RATIO)


def split(run: Run) -> list[Row]:
    settings = prepare(run, "train")
    half = settings._replace(samples=settings.samples // 2)
    contenders = [
        start_feedline("`split`", half._replace(workload="split")),
        start_feedline("`train`", half._replace(workload="split-first")),
    ]
    return summary(take_turns(contenders, run.rounds), "`split` as a share of it")


def dali_program(run: Run) -> list[Row]:
    settings = prepare(run, run.workload)
    contenders = [Contender("Feedline", Path(sys.executable), "dali_programs", settings)]
    if run.workload == "dali":
        contenders.append(
            start_feedline("`train-float`", settings._replace(workload="train-float"))
        )
    if "dali" in run.peers and (python := install(PEERS["dali"], run.environments)):
        contenders.append(Contender("DALI", python, "dali_programs", settings))
        contenders[-1].name += f" {contenders[-1].version}"
    return summary(take_turns(contenders, run.rounds), RATIO)


def scale(run: Run) -> list[Row]:
    settings = prepare(run, "train")
    contenders = [
        start_feedline(f"{settings.threads} threads", settings),
        start_feedline("One thread", settings._replace(threads=1)),
    ]
    return summary(take_turns(contenders, run.rounds), "Speed-up over it")


def memory(run: Run) -> list[Row]:
    (epochs,) = take_turns([start_feedline("Feedline", prepare(run, "train"))], 99).values()
    return [{"After epoch": n, "Resident MB": epochs[n - 1].resident_mb} for n in (1, 10, 50, 100)]


# Every other workload is a race against the peers.
MEASURES: dict[str, Callable[[Run], list[Row]]] = {
    "split": split,
    "dali": dali_program,
    "dali-speech": dali_program,
    "jpeg-index": jpeg_index,
    "scale": scale,
    "memory": memory,
    "clips-memory": video_memory,
    "import": import_time,
    "reopen": reopen,
    "coco-open": coco_open,
    "cold": cold,
    "remote": remote,
    "billion": billion,
    **catalog.MEASURES,
}


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    if "model name" not in facts:
        return platform.machine()
    flags = facts.get("flags", "").split()
    notes = [
        f"family {facts.get('cpu family')}, model {facts.get('model')}",
        *(["AVX-512"] if "avx512f" in flags else ["AVX2"] if "avx2" in flags else []),
        *(["in a virtual machine"] if "hypervisor" in flags else []),
    ]
    return f"{facts['model name']} ({', '.join(notes)})"


def describe_setup(arguments: argparse.Namespace) -> dict[str, str | int]:
    photos = find_photos(arguments.photos)
    return {
        "feedline": fl.__version__,
        "processor": processor(),
        "threads": arguments.threads,
        "photos": len(photos),
        "photo_kb": round(statistics.mean(photo.stat().st_size for photo in photos) / 1000),
    }


def main() -> None:
    arguments = parse_arguments()
    print(f"{arguments.threads} threads, {processor()}")
    for name in arguments.workloads:
        workload = WORKLOADS[name]
        print(f"\n{name}: {workload.title}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
            os.environ["FEEDLINE_CACHE"] = cache
            run = Run(
                workload=name,
                rounds=arguments.rounds or workload.rounds,
                samples=(arguments.samples or workload.samples) if workload.samples else 0,
                threads=arguments.threads,
                folder=Path(folder),
                datasets=arguments.datasets or Path(folder),
                photos=arguments.photos,
                recordings=arguments.recordings,
                peers=arguments.peers,
                baseline=arguments.baseline,
                environments=arguments.environments,
            )
            rows = MEASURES.get(name, against_peers)(run)
        print(table(rows), end="", flush=True)
        if arguments.results:
            rows = [row for row in rows if not str(row.get("Loader")).startswith(BASELINE)]
            result = {"rounds": run.rounds, "samples": run.samples, "rows": rows}
            store(arguments.results, describe_setup(arguments), name, result)


if __name__ == "__main__":
    main()

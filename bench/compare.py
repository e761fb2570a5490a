"""Runs a workload on Feedline and on its peers, side by side, and prints the ratios.

Each contender is a process of its own, in an environment of its own. After a first epoch, which is
reported separately, they take turns at one epoch a round. A ratio is the median over the rounds.
"""

import argparse
import json
import os
import platform
import statistics
import sys
import tempfile
from pathlib import Path

from coco_open import coco_open
from contender import Contender, Epoch
from datasets import default_photos, find_photos, make_dataset
from import_time import import_time
from jpeg_index import jpeg_index
from peers import PEERS, Peer, install
from reopen import reopen
from settings import MXNET_WORKLOADS, Settings
from storage import billion, cold, remote
from video_memory import video_memory

WORKLOADS = {
    "train": "shuffled, random resized crop to 224, flip, uint8",
    "train-float": "the same, normalised to float32 CHW",
    "val": "shorter side to 256, centre crop to 224, uint8",
    "jpeg-index": "train and val with the JPEG seek index and without",
    "scale": "train on one thread and on all",
    "memory": "Feedline's memory over 100 epochs of train",
    "tfrecord": "Fashion-MNIST as Examples, shuffled and parsed",
    "fixed": "Fashion-MNIST's image file as fixed-length records, shuffled",
    "fixed-cached": "the same, cached in memory",
    "npy": "1,000 files of float32 (3, 224, 224), shuffled",
    "tar": "the photos with their labels in one tar, shuffled, as bytes",
    "holo": "2 GB of 512x320 frames, in order",
    "clips": "random clips of 16 frames, stride 2, from 720p H.264, resized to 224",
    "clips-memory": "Feedline's memory over an epoch of 5,000 videos",
    "speech": "FLAC clips of about 10 s, from 44.1 to 16 kHz, in padded batches",
    "mxnet-train": "ImageRecordIter through MXNet's C interface, as train-float",
    "mxnet-val": "the same, as val and normalised",
    "import": "import feedline, beyond NumPy",
    "reopen": "open indexed records, restore a state, take a batch",
    "coco-open": "open 150 MB of annotations with polygons, take a batch",
    "cold": "shuffled photos as bytes with the page cache dropped, beside fio",
    "remote": "train from S3 and HTTP on loopback, behind 30 ms of added latency",
    "billion": "one of 1,024 ranks on a billion samples in 100,000 shards over HTTP",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./run bench",
        description=__doc__,
        epilog="\n".join(f"{name:12} {work}" for name, work in WORKLOADS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("workloads", nargs="+", choices=WORKLOADS, metavar="WORKLOAD")
    parser.add_argument("--photos", type=Path, default=default_photos(), help="a folder of JPEGs")
    recordings = default_photos().with_name("audio")
    parser.add_argument("--recordings", type=Path, default=recordings, help="a folder of speech")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--samples", type=int, default=2000, help="copy the photos up to this many")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--environments", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def take_turns(contenders: list[Contender], rounds: int) -> dict[str, list[Epoch]]:
    """Each contender's epochs; the first is the warm-up."""
    epochs = {contender.name: [contender.run_epoch()] for contender in contenders}
    for turn in range(rounds):
        for contender in contenders[:: -1 if turn % 2 else 1]:
            epochs[contender.name].append(contender.run_epoch())
    for contender in contenders:
        contender.close()
    return epochs


def ratios(ours: list[Epoch], theirs: list[Epoch]) -> list[float]:
    return [a.rate / b.rate for a, b in zip(ours[1:], theirs[1:], strict=True)]


def print_table(epochs: dict[str, list[Epoch]], notes: dict[str, str]) -> None:
    ours = next(iter(epochs.values()))
    print(
        "| Loader | Samples/s | First epoch | CPU ms/sample | Peak MB | Feedline's ratio (range) |"
    )
    print("|---|---|---|---|---|---|")
    for name, own in epochs.items():
        rate = statistics.median(epoch.rate for epoch in own[1:])
        cpu = statistics.median(epoch.cpu_ms_per_sample for epoch in own[1:])
        each = ratios(ours, own)
        ratio = f"{statistics.median(each):.2f} ({min(each):.2f} to {max(each):.2f})"
        print(
            f"| {name} {notes[name]} | {rate:.0f} | {own[0].rate:.0f} | {cpu:.3g} "
            f"| {max(epoch.peak_mb for epoch in own):.0f} | {'' if own is ours else ratio} |"
        )


def start_feedline(name: str, settings: Settings) -> Contender:
    module = "with_mxnet" if settings.workload in MXNET_WORKLOADS else "with_feedline"
    return Contender(name, Path(sys.executable), module, settings)


def compare(settings: Settings, peers: dict[str, tuple[Peer, Path]], rounds: int) -> None:
    contenders = [start_feedline("feedline", settings)]
    for name, (peer, python) in peers.items():
        contenders.append(Contender(name, python, peer.module, settings))
    print_table(take_turns(contenders, rounds), {c.name: c.version for c in contenders})


def scale(settings: Settings, rounds: int) -> None:
    contenders = [
        start_feedline(f"{settings.threads} threads", settings),
        start_feedline("one thread", settings._replace(threads=1)),
    ]
    epochs = take_turns(contenders, rounds)
    print_table(epochs, dict.fromkeys(epochs, ""))
    print(f"\n{statistics.median(ratios(*epochs.values())) / settings.threads:.0%} of linear")


def memory(settings: Settings) -> None:
    (epochs,) = take_turns([start_feedline("feedline", settings)], 99).values()
    print(
        json.dumps(
            {f"MB after epoch {n}": round(epochs[n - 1].resident_mb) for n in (1, 10, 50, 100)}
        )
    )


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(": ")[1] for line in lines if "model name" in line), platform.machine())


def install_peers(
    names: list[str], workload: str, environments: Path
) -> dict[str, tuple[Peer, Path]]:
    peers = {}
    for name in (name for name in names if workload in PEERS[name].workloads):
        if python := install(PEERS[name], environments):
            peers[name] = (PEERS[name], python)
        else:
            print(f"{name} would not install, and is left out")
    return peers


def run(workload: str, folder: Path, arguments: argparse.Namespace) -> None:
    if workload == "import":
        import_time(arguments.rounds)
        return
    if workload == "reopen":
        reopen(folder)
        return
    if workload == "clips-memory":
        video_memory(folder, find_photos(arguments.photos), arguments.threads)
        return
    if workload in ("cold", "remote", "billion"):
        {"cold": cold, "remote": remote, "billion": billion}[workload](folder, arguments)
        return
    if workload == "coco-open":
        _, python = install_peers(["dali"], workload, arguments.environments)["dali"]
        coco_open(folder, find_photos(arguments.photos)[0], python, arguments.rounds)
        return
    work = "train" if workload in ("scale", "memory", "jpeg-index") else workload
    source = arguments.recordings if work == "speech" else arguments.photos
    samples = make_dataset(work, folder, source, arguments.samples)
    settings = Settings(str(folder), samples, arguments.threads, work)
    if workload == "scale":
        scale(settings, arguments.rounds)
    elif workload == "jpeg-index":
        for each in "train", "val":
            jpeg_index(settings._replace(workload=each), arguments.rounds)
    elif workload == "memory":
        memory(settings)
    else:
        compare(
            settings, install_peers(arguments.peers, work, arguments.environments), arguments.rounds
        )


def main() -> None:
    arguments = parse_arguments()
    print(f"{arguments.threads} threads, {processor()}")
    for workload in arguments.workloads:
        print(f"\n{workload}: {WORKLOADS[workload]}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
            os.environ["FEEDLINE_CACHE"] = cache
            run(workload, Path(folder), arguments)


if __name__ == "__main__":
    main()

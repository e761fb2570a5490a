"""Creates, abandons, forks and interrupts loaders. Threads, descriptors and memory must stay flat.

python soak.py MINUTES
"""

import collections
import contextlib
import functools
import gc
import io
import itertools
import os
import random
import re
import signal
import statistics
import sys
import tarfile
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

import feedline as fl

sys.path.append(str(Path(__file__).parents[1] / "bench"))

import servers

SAMPLES = 60
LOOKS = 20
PAUSE_SECONDS = 0.02
MOST_CONNECTIONS = 256
# Pools and the allocator settle within the first quarter. A descriptor may be between two uses.
ALLOWED_GROWTH = {"threads": 0, "descriptors": 4, "MB": 8}


def write_files(folder):
    """Sample i has the label i."""
    rng = np.random.default_rng(0)
    with tarfile.open(folder / "all.tar", "w") as archive:
        for i in range(SAMPLES):
            pixels = rng.integers(0, 256, (*rng.integers(100, 220, 2), 3), np.uint8)
            Image.fromarray(pixels).save(folder / f"{i}.jpg")
            archive.add(folder / f"{i}.jpg", f"{i}.image")
            member = tarfile.TarInfo(f"{i}.cls")
            member.size = len(str(i))
            archive.addfile(member, io.BytesIO(str(i).encode()))
    (folder / "7.jpg").write_bytes(b"a bad sample")
    (folder / "list.txt").write_text("".join(f"{i}.jpg {i}\n" for i in range(SAMPLES)))
    (folder / "all.csv").write_text("".join(f"{i},1\n" for i in range(SAMPLES)))


def datasets(folder, url):
    def cropped(files):
        return files.map("image", fl.image.decode(), fl.image.random_resized_crop(32))

    return [
        lambda: cropped(fl.open(folder / "list.txt")),
        lambda: cropped(fl.open(folder / "all.tar").rename({"cls": "label"})),
        lambda: fl.open(f"{url}/all.tar").rename({"cls": "label"}),
        lambda: fl.open(f"{url}/list.txt"),
        lambda: fl.open(folder / "all.csv", label=0).cache(),
        lambda: fl.open(folder / "list.txt").map(lambda sample: sample),
    ]


def take(batches, steps=None):
    for batch in itertools.islice(batches, steps):
        assert (batch["label"] == batch.index).all()


def finish(make):
    with make() as loader:
        take(loader)


def abandon(make):
    take(make(), random.randrange(4))


def abandon_in_a_cycle(make):
    cycle = [iter(make())]
    take(cycle[0], 2)
    cycle.append(cycle)


def resume(make):
    first, second = make(), make()
    take(first, 2)
    second.load_state_dict(first.state_dict())
    take(second, 2)


def interrupt(make):
    with contextlib.suppress(KeyboardInterrupt):
        batches = iter(make(repeat=True))
        # It repeats, because Python drops an interrupt that lands in anybody's finalizer.
        signal.setitimer(signal.ITIMER_REAL, random.uniform(0.0001, 0.02), 10)
        take(batches)
    signal.setitimer(signal.ITIMER_REAL, 0)


def fork(make):
    batches = iter(make(repeat=True))
    take(batches, 1)
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            del batches
            finish(make)
            status = 0
        finally:
            os._exit(status)
    take(batches, 3)
    assert os.waitpid(child, 0)[1] == 0, "a child failed or hung"


def usage():
    gc.collect()
    time.sleep(0.5)  # Threads that were left behind end with their sample.
    status = Path("/proc/self/status").read_text()
    files = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    return {
        "threads": int(re.search(r"Threads:\s*(\d+)", status)[1]),
        # Idle connections are kept for reuse, up to a limit.
        "descriptors": sum("socket:" not in file for file in files),
        "sockets": sum("socket:" in file for file in files),
        "MB": int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1000,
    }


def soak(openers, seconds):
    uses = collections.Counter()
    for _ in range(LOOKS):
        deadline = time.monotonic() + seconds / LOOKS
        while time.monotonic() < deadline:
            use = random.choice([finish, abandon, abandon_in_a_cycle, resume, interrupt, fork])
            options = {
                "batch_size": random.randint(1, 12),
                "shuffle": random.choice([False, True, "blocks"]),
                "num_threads": random.randint(1, 6),
                "on_error": "skip",
            }
            use(functools.partial(fl.Loader, random.choice(openers)(), **options))
            uses[use.__name__] += 1
            time.sleep(PAUSE_SECONDS)
        look = usage()
        print(uses.total(), "uses:", look, flush=True)
        yield look
    print(dict(uses))


def main(minutes):
    random.seed(0)
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fl.configure(cache=folder / "cache")
        write_files(folder)
        (port,) = servers.free_ports(1)
        with servers.nginx(
            folder, port, f"server {{ listen {servers.HOST}:{port}; root {folder}; }}"
        ):
            looks = list(soak(datasets(folder, f"http://{servers.HOST}:{port}"), 60 * minutes))
    assert max(look["sockets"] for look in looks) <= MOST_CONNECTIONS
    quarter = LOOKS // 4
    for name, allowed in ALLOWED_GROWTH.items():
        early, late = (
            statistics.median(look[name] for look in part)
            for part in (looks[quarter : 2 * quarter], looks[-quarter:])
        )
        print(f"{name}: {early:g} in the second quarter, {late:g} in the last")
        assert late - early <= allowed


if __name__ == "__main__":
    main(float(sys.argv[1]))

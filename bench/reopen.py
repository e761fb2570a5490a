"""How long it takes to go on with a run on many records, once they have been indexed."""

import itertools
import json
import subprocess
import sys
import time
from pathlib import Path

import feedline as fl
from contender import megabytes
from datasets import example, framed


def take_a_batch(path: str, state: str) -> None:
    started = time.perf_counter()
    loader = fl.Loader(fl.open(path), 256, shuffle=True)
    if state:
        loader.load_state_dict(json.loads(state))
    list(itertools.islice(loader, 1))
    seconds = time.perf_counter() - started
    peak = megabytes(Path("/proc/self/status"), "VmHWM")
    middle = {**loader.state_dict(), "position": len(loader.dataset) // 2}
    print(json.dumps([seconds, peak, middle]))


def reopen(folder: Path) -> None:
    print("| Records | Index | Seconds | Peak MB |\n|---|---|---|---|")
    for count in (1_000_000, 10_000_000):
        path, state = folder / f"{count}.tfrecord", ""
        path.write_bytes(framed(example(b"pixels", 1)) * count)
        for index in ("built", "cached"):
            output = subprocess.check_output([sys.executable, __file__, path, state])
            seconds, peak, middle = json.loads(output)
            state = json.dumps(middle)
            print(f"| {count:,} | {index} | {seconds:.3f} | {peak:.0f} |")


if __name__ == "__main__":
    take_a_batch(*sys.argv[1:])

"""How long it takes to go on with a run on many records, once they have been indexed."""

import itertools
import json
import subprocess
import sys
import time
from pathlib import Path

import feedline as fl
from contender import megabytes
from data import example, framed
from results import Row
from settings import Run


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


def reopen(run: Run) -> list[Row]:
    rows: list[Row] = []
    for count in (1_000_000, 10_000_000):
        path, state = run.folder / f"{count}.tfrecord", ""
        path.write_bytes(framed(example(b"pixels", 1)) * count)
        for index in ("built", "cached"):
            output = subprocess.check_output([sys.executable, __file__, path, state])
            seconds, peak, middle = json.loads(output)
            state = json.dumps(middle)
            rows.append({"Records": count, "Index": index, "Seconds": seconds, "Peak MB": peak})
    return rows


if __name__ == "__main__":
    take_a_batch(*sys.argv[1:])

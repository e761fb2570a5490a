"""How long `import feedline` takes in a new process that already has NumPy."""

import subprocess
import sys

from results import Row, spread
from settings import Run

CODE = """
import time, numpy
started = time.perf_counter()
import feedline
print(time.perf_counter() - started)
"""


def import_time(run: Run) -> list[Row]:
    command = [sys.executable, "-c", CODE]
    _, *times = (1000 * float(subprocess.check_output(command)) for _ in range(run.rounds + 1))
    return [{"Step": "`import feedline`", "Milliseconds": spread(times)}]

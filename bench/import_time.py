"""How long `import feedline` takes in a new process that already has NumPy."""

import statistics
import subprocess
import sys

CODE = """
import time, numpy
started = time.perf_counter()
import feedline
print(time.perf_counter() - started)
"""


def import_time(rounds: int) -> None:
    command = [sys.executable, "-c", CODE]
    _, *times = (1000 * float(subprocess.check_output(command)) for _ in range(rounds + 1))
    print(f"{statistics.median(times):.1f} ms ({min(times):.1f} to {max(times):.1f})")

import subprocess
import sys
import textwrap

import numpy as np

import feedline as fl


def write(root, files):
    """`files` maps names to contents, or lists names that are their own contents."""
    for name in files:
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files[name] if isinstance(files, dict) else name.encode())
    return root


def draws(value, *ops, count=1):
    """What the ops make of one value at `count` positions."""
    return list(fl.readers.python([value])[[0] * count].map("data", *ops).column("data"))


def apply(value, *ops):
    return draws(value, *ops)[0]


def counting(size):
    return fl.readers.python(range(size), fields=["value"], features={"value": fl.Feature("int64")})


def values(dataset):
    return dataset.column("value").tolist()


def valid_rows(batches):
    return [int(index) for batch in batches for index in batch.index[batch.valid]]


def error(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b.astype(float))


def run_python(code, *arguments):
    prelude = "import os, sys, time, threading\nimport numpy as np\nimport feedline as fl\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(code), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()

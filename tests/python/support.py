import io
import subprocess
import sys
import textwrap

import numpy as np
from PIL import Image

import feedline as fl


def picture(height=48, width=64, seed=0):
    """Smooth colours with some grain, as a photo has."""
    rng = np.random.default_rng(seed)
    coarse = Image.fromarray(rng.integers(0, 256, (5, 6, 3), dtype=np.uint8))
    smooth = np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))
    return np.clip(smooth + rng.normal(0, 6, smooth.shape), 0, 255).astype(np.uint8)


def encode(pixels, format="PNG", **options):
    buffer = io.BytesIO()
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(buffer, format, **options)
    return buffer.getvalue()


def pillow(file, mode="RGB"):
    image = Image.open(io.BytesIO(file) if isinstance(file, bytes) else file)
    return np.asarray(image.convert(mode) if mode else image)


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

"""Expressions that run alike on DALI and on Feedline, and the seeded inputs that they name."""

import importlib
import io
import re
import tempfile
import wave

import numpy as np
from PIL import Image

DRAWS = 1500


def photo(height, width, seed):
    """Smooth colours with some grain."""
    random = np.random.RandomState(seed)
    y, x = np.mgrid[:height, :width] / max(height, width)
    waves = [np.sin(a * x + b * y + c) for a, b, c in random.uniform(-7, 7, (3, 3))]
    levels = 128 + 100 * np.stack(waves, -1) + random.uniform(-12, 12, (height, width, 3))
    return levels.astype(np.uint8)


def encoded(pixels, kind, mode=None, **options):
    buffer = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(buffer, kind, **options)
    return np.frombuffer(buffer.getvalue(), np.uint8)


def speech(count, seed):
    """Tones and hiss, between two silences."""
    random = np.random.RandomState(seed)
    tones = sum(np.sin(np.arange(count) * step) for step in random.uniform(0.05, 1.2, 3)) / 5
    signal = tones + random.uniform(-0.05, 0.05, count)
    signal[: count // 5] *= 1e-3
    signal[-count // 6 :] *= 1e-3
    return signal.astype(np.float32)


def wav(signal, rate):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((signal[0].size, 2, rate, 0, "NONE", ""))
        file.writeframes((signal * 32767).astype("<i2").tobytes())
    return np.frombuffer(buffer.getvalue(), np.uint8)


def inputs(row):
    """The value and the layout of each input, in the first or the second sample of a batch."""
    random = np.random.RandomState(row)
    image = photo(*[(12, 17), (15, 10)][row], row)
    large = photo(*[(60, 90), (75, 48)][row], row)
    sideways = Image.Exif()
    sideways[0x0112] = 6
    objects = np.zeros((9, 12), np.uint8)
    objects[1:3, 1:5], objects[3, 5], objects[5:9, 7], objects[8, 2:7], objects[0, 9:] = (
        1,
        1,
        1,
        1,
        2,
    )
    hum = (
        np.sin(np.arange(400 + 50 * row)[:, None] * [0.11, 0.07])
        * np.hanning(400 + 50 * row)[:, None]
        / 2
    )
    corners = [[0.1, 0.2, 0.5, 0.7], [0.4, 0.3, 0.9, 0.8], [0.3, 0.45, 0.6, 0.6]]
    return {
        "image": (image, "HWC"),
        "planes": (image.transpose(2, 0, 1), "CHW"),
        "floats": (np.float32(image[:6, :7] / 255), "HWC"),
        "shorts": (np.int16(image[:4, :5]) * 100, "HWC"),
        "clip": (np.stack([photo(7, 9 + row, row + frame) for frame in range(3)]), "FHWC"),
        "volume": (np.float32(random.uniform(-1, 1, (1, 4, 5 + row, 6))), "CDHW"),
        "jpeg": (encoded(image, "JPEG", quality=90, subsampling=0), ""),
        "large": (encoded(large, "JPEG", quality=90), ""),
        "turned": (encoded(image, "JPEG", quality=90, subsampling=0, exif=sideways), ""),
        "png": (encoded(image, "PNG"), ""),
        "other_png": (encoded(image, "PNG", ["L", "RGBA"][row]), ""),
        "matrix": (np.float32(random.uniform(-3, 3, (3 + row, 4))), ""),
        "numbers": (np.float32([-3, -2.5, -0.4, 0.4, 0.5, 2.5, 7.25, 300 + row]), ""),
        "integers": (np.int32([-7, -1, 1, 2, 7, 300 + row]), ""),
        "levels": (np.uint8([1, 2, 3, 100, 200, 255 - row]), ""),
        "share": (np.float32([0.25, 0.8][row]), ""),
        "coin": (np.int32(row), ""),
        "label": (np.int32([[2], [7]][row]), ""),
        "boxes": (np.float32(corners[: 2 + row]), ""),
        "classes": (np.int32([4, 9, 2][: 2 + row]), ""),
        "objects": (objects, ""),
        "audio": (speech(300 + 41 * row, row), ""),
        "sound_file": (wav(hum, 8000), ""),
        "powers": (np.float32(random.uniform(0, 2, (33, 3 + row)) ** 4), "ft"),
    }


MODULES = [
    "math",
    "ops",
    "auto_aug.augmentations",
    "auto_aug.auto_augment",
    "auto_aug.rand_augment",
    "auto_aug.trivial_augment",
]


def flat(outputs):
    return tuple(
        node for own in outputs for node in (own if isinstance(own, list | tuple) else [own])
    )


def evaluate(package, expression, is_random):
    """Each output's layout and samples. A random expression is drawn often, on the first sample."""
    return run(package, expression, [inputs(0)] * DRAWS if is_random else [inputs(0), inputs(1)])


def run(package, expression, batch):
    dali = importlib.import_module(package)

    def given(name):
        samples = [np.array(sample[name][0], order="C") for sample in batch]
        return dali.fn.external_source(lambda: samples, layout=batch[0][name][1])

    names = (
        vars(dali.types) | vars(dali.fn) | {"__name__": "case", "np": np, "newaxis": dali.newaxis}
    )
    names |= {own.split(".")[-1]: importlib.import_module(f"{package}.{own}") for own in MODULES}
    names |= {"given": given, "flat": flat}
    used = sorted(batch[0].keys() & re.findall(r"\w+", expression))
    # Conditionals need a source file to rewrite.
    with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
        statements = [
            *(f"{name} = given({name!r})" for name in used),
            f"return flat([{expression}])",
        ]
        source = "def graph():\n    " + "\n    ".join(statements)
        print(source, file=file, flush=True)
        exec(compile(source, file.name, "exec"), names)
        pipeline = dali.pipeline_def(names["graph"], enable_conditionals=True)(
            batch_size=len(batch), num_threads=2, device_id=None, seed=7
        )
    return [
        (own.layout(), [np.array(own[row]) for row in range(len(own))]) for own in pipeline.run()
    ]

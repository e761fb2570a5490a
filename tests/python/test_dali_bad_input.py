"""Whatever an operator is given, it answers with a batch or with one of Feedline's errors."""

import random
import re

import numpy as np
import pytest

import feedline as fl
from feedline.compat.dali import readers
from originals import dali_operators
from originals.dali_cases import RANDOM, TOLERANCES, lines
from test_dali import folder, in_folder  # noqa: F401

NUMBERS = ["0", "(-1)", "1", "0.5", "(-0.3)", "7", "1e-30", "2**31", "(-2**31)", "2**62", "1e30"]
NUMBERS += ["np.nan", "np.inf", "[]", "[1, 2]", "share", "coin", "numbers", "integers", "matrix"]
DAMAGES = [
    lambda sample: sample[:0],
    lambda sample: sample[..., :0],
    lambda sample: sample[:1],
    lambda sample: sample[..., :1],
    lambda sample: sample[: len(sample) // 2],
    lambda sample: np.concatenate([sample, sample], -1),
    lambda sample: np.full(sample.shape, np.nan, np.float32),
    lambda sample: np.full(sample.shape, -np.inf, np.float32),
    lambda sample: np.float32(sample) * 1e30,
    lambda sample: np.int64(sample) - 2**62,
    lambda sample: np.float64(sample),
    lambda sample: np.float16(sample),
    lambda sample: sample > 0,
]


def calls_in(expression):
    """The parts between its outermost commas."""
    depth, parts = 0, [""]
    for letter in expression:
        depth += (letter in "([") - (letter in ")]")
        parts = [*parts, ""] if (letter, depth) == (",", 0) else [*parts[:-1], parts[-1] + letter]
    return parts


# A huge number in a constant would have NumPy take that much memory.
EXPRESSIONS = [
    call
    for text in [*TOLERANCES.values(), RANDOM]
    for line in lines(text)
    for call in calls_in(line)
    if "Constant(" not in call and "np." not in call
]


def damaged_case(seed, clean):
    """An expression with another number or input in it, or the same with a damaged input."""
    draws = random.Random(seed)
    expression = draws.choice(EXPRESSIONS)
    words = list(re.finditer(r"(?<![\w.\"])(\d[\d.]*|[a-z_]+)(?![\w(=\"])", expression))
    places = [word for word in words if word[0][0].isdigit() or word[0] in clean[0]]
    if not places:
        return expression, clean
    place = draws.choice(places)
    name = place[0]
    if name in clean[0] and clean[0][name][0].ndim > 0 and draws.random() < 0.7:
        damage = draws.choice(DAMAGES)
        return expression, [own | {name: (damage(own[name][0]), own[name][1])} for own in clean]
    other = draws.choice(list(clean[0]) if name in clean[0] else NUMBERS)
    return expression[: place.start()] + other + expression[place.end() :], clean


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_nothing_but_an_error_comes_of_bad_input():
    clean = [dali_operators.inputs(0), dali_operators.inputs(1)]
    refused = 0
    for seed in range(1000):
        expression, batch = damaged_case(seed, clean)
        try:
            dali_operators.run("feedline.compat.dali", expression, batch)
        except fl.Error:
            refused += 1
        except (TypeError, ValueError, IndexError):
            # Python's own, such as for a list that is negated, or indexed with a float.
            pass
    assert 200 < refused < 800


def test_damaged_preprocessed_annotations_are_named(tmp_path):
    def batch(**more):
        options = {"file_root": "ten", "polygon_masks": True, "image_ids": True, "batch_size": 4}
        return [[row.tolist() for row in own] for own in readers.coco(**options, **more).run()]

    saving = {"save_preprocessed_annotations": True, "save_preprocessed_annotations_dir": tmp_path}
    clean = batch(annotations_file="coco.json", **saving)
    names = tmp_path / "filenames.dat"
    names.write_bytes(b"\xef\xbb\xbf" + names.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert batch(preprocessed_annotations=tmp_path) == clean
    for path in tmp_path.iterdir():
        whole = path.read_bytes()
        for damaged in b"", whole[: len(whole) // 2], whole + whole:
            path.write_bytes(damaged)
            with pytest.raises(fl.Error, match=f"{re.escape(str(tmp_path))}|ten/"):
                batch(preprocessed_annotations=tmp_path)
        path.write_bytes(whole)

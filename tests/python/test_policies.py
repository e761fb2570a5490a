"""Ops that choose among changes. Each result must be one that the origin can give, as often."""

import itertools
import random

import numpy as np
import pytest
from PIL import Image
from scipy.stats import chisquare
from timm.data import auto_augment as timm
from torchvision.transforms import AutoAugmentPolicy, InterpolationMode, v2

import feedline as fl
from feedline import array
from feedline import image as ops
from images import make_image
from support import apply, draws
from vision import assert_same_distribution, vision, with_pillow

# Not of the full range, so that each change shows.
PIXELS = (make_image(36, 44) * 0.8 + 20).astype(np.uint8)


def assert_drawn_from(results, outcomes, limit):
    """`outcomes` are images with their probabilities. Those that look alike count as one."""
    images = np.array([image for image, _ in outcomes], np.int16)

    def distances(image):
        return np.abs(images - image).mean((1, 2, 3))

    kinds = np.array([np.argmax(distances(image) <= 2 * limit) for image in images])
    distinct, counts = np.unique(results, axis=0, return_counts=True)
    nearest = [distances(image) for image in distinct]
    assert max(found.min() for found in nearest) <= limit
    seen = np.bincount(kinds[np.argmin(nearest, 1)], counts, len(images))
    expected = np.bincount(kinds, [p for _, p in outcomes], len(images)) * len(results)
    assert chisquare(seen[expected > 0], expected[expected > 0]).pvalue > 1e-3


def by_torchvision(transform, pixels, name, level, bins, sign):
    magnitudes, is_signed = transform._AUGMENTATION_SPACE[name]
    levels = magnitudes(bins, *pixels.shape[:2])
    amount = 0.0 if levels is None else float(levels[level]) * (sign if is_signed else 1)
    change = transform._apply_image_or_video_transform
    return vision(change, pixels, name, amount, InterpolationMode.NEAREST, {"others": None})


def test_trivial_augment_wide():
    theirs = v2.TrivialAugmentWide(5)
    cases = list(itertools.product(theirs._AUGMENTATION_SPACE, range(5), (1, -1)))
    outcomes = [(by_torchvision(theirs, PIXELS, n, k, 5, s), 1 / len(cases)) for n, k, s in cases]
    assert_drawn_from(draws(PIXELS, ops.trivial_augment_wide(5), count=2000), outcomes, 1)


@pytest.mark.parametrize("policy", AutoAugmentPolicy)
def test_auto_augment(policy):
    theirs, outcomes = v2.AutoAugment(policy), []
    for pair in theirs._policies:
        states = [(PIXELS, 1 / 25)]
        for name, p, level in pair:
            changed = [
                (by_torchvision(theirs, pixels, name, level, 10, sign), share * p / 2)
                for (pixels, share), sign in itertools.product(states, (1, -1))
            ]
            states = [(pixels, share * (1 - p)) for pixels, share in states] + changed
        outcomes += [state for state in states if state[1] > 0]
    # A shear of 0.2 takes every fifth row to a tie, which either of the nearest pixels may win.
    assert_drawn_from(draws(PIXELS, ops.auto_augment(policy.value), count=3000), outcomes, 1.5)


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
@pytest.mark.parametrize("magnitude", [3, 9])
def test_each_change_of_timms_rand_augment(interpolation, magnitude, monkeypatch):
    settings = {"interpolation": Image.Resampling[interpolation.upper()]}
    outcomes = []
    for name, sign in itertools.product(timm._RAND_INCREASING_TRANSFORMS, (1, -1)):
        monkeypatch.setattr(timm, "_randomly_negate", lambda value, sign=sign: sign * value)
        outcomes.append((with_pillow(timm.AugmentOp(name, 1, magnitude, settings), PIXELS), 1 / 30))
    op = ops.rand_augment(1, magnitude, interpolation=interpolation, policy="timm", p=1)
    assert_drawn_from(draws(PIXELS, op, count=900), outcomes, 1)


@pytest.mark.parametrize(("deviation", "spelled"), [(0.5, "0.5"), (3, "3"), (np.inf, "101")])
def test_timms_rand_augment_draws_alike(deviation, spelled):
    def measured(pixels):
        change = np.abs(pixels.astype(int) - PIXELS).mean()
        # Pillow cuts off the fractions that Feedline rounds, and the noise hides that half level.
        levels = np.random.normal([pixels.mean(), pixels.std(), change], 4)
        return [*levels, (pixels == 128).mean().round(1)]

    random.seed(0)
    np.random.seed(0)
    theirs = timm.rand_augment_transform(f"rand-m7-mstd{spelled}-inc1", {})
    ours = draws(PIXELS, ops.rand_augment(2, 7, policy="timm", magnitude_std=deviation), count=2000)
    assert_same_distribution(
        list(map(measured, ours)), [measured(with_pillow(theirs, PIXELS)) for _ in ours]
    )


def test_random_choice():
    branches = [array.add(1), [], [array.add(1), array.multiply(5)], array.add(9)]
    drawn = np.bincount(draws(0, fl.random_choice(branches, (1, 2, 5, 0)), count=800), minlength=10)
    assert drawn[[0, 1, 5]].sum() == 800
    assert chisquare(drawn[[1, 0, 5]], [100, 200, 500]).pvalue > 1e-3


def test_the_branches_of_a_choice_must_agree():
    with pytest.raises(fl.OptionError, match="keep the type and the axes"):
        apply(PIXELS, fl.random_choice([ops.normalize(), ops.random_flip()]))
    with pytest.raises(fl.OptionError, match="p has 1 values for 2 branches"):
        fl.random_choice([[], []], [1])
    same = fl.readers.python([PIXELS]).map(
        "data", fl.random_choice([ops.center_crop(9), ops.resize((9, 9))])
    )
    assert same.schema["data"].shape == (9, 9, 3)

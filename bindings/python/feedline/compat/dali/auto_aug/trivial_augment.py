"""TrivialAugment (Müller and Hutter, 2021): one random augmentation of a random magnitude."""

from collections.abc import Sequence
from typing import Any

from feedline.compat.dali import fn
from feedline.compat.dali.auto_aug import augmentations as a
from feedline.compat.dali.auto_aug._suites import taken_by, translations, without
from feedline.compat.dali.auto_aug.core import (
    Augmentation,
    check_keywords,
    seeds_from,
    select,
    signed_bin,
)
from feedline.compat.dali.data_node import DataNode


def get_trivial_augment_wide_suite(
    use_shape: bool = False, max_translate_abs: Any = None, max_translate_rel: Any = None
) -> list[Augmentation]:
    return [
        *translations(use_shape, max_translate_abs, max_translate_rel, 32, 1.0),
        *(own.augmentation((0, 0.99)) for own in (a.shear_x, a.shear_y)),
        a.rotate.augmentation((0, 135)),
        *(
            own.augmentation((0.01, 0.99))
            for own in (a.brightness, a.contrast, a.color, a.sharpness)
        ),
        a.posterize.augmentation((8, 2)),
        *(a.solarize, a.equalize, a.auto_contrast, a.identity),
    ]


def apply_trivial_augment(
    augmentations: Sequence[Augmentation],
    data: DataNode,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **kwargs: Any,
) -> DataNode:
    check_keywords(augmentations, kwargs)
    seeds = seeds_from(seed)
    chosen = fn.random.choice(len(augmentations), seed=next(seeds))
    magnitude = signed_bin(fn.random.choice(num_magnitude_bins, seed=next(seeds)), seed=next(seeds))
    bins = {"magnitude_bin": magnitude, "num_magnitude_bins": num_magnitude_bins}
    result: DataNode = select(augmentations, chosen, data, **bins, **kwargs)
    return result


def trivial_augment_wide(
    data: DataNode,
    num_magnitude_bins: int = 31,
    shape: Any = None,
    fill_value: int | None = 128,
    interp_type: Any = None,
    max_translate_abs: Any = None,
    max_translate_rel: Any = None,
    seed: int | None = None,
    excluded: Sequence[str] | None = None,
) -> DataNode:
    """With `shape`, the image's height and width, translations are shares of those."""
    whole = get_trivial_augment_wide_suite(shape is not None, max_translate_abs, max_translate_rel)
    suite = without(whole, excluded)
    keywords = taken_by(suite, shape=shape, fill_value=fill_value, interp_type=interp_type)
    return apply_trivial_augment(suite, data, num_magnitude_bins, seed, **keywords)

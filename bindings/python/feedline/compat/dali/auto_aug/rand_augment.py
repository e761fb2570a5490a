"""RandAugment (Cubuk et al., 2019): n random augmentations of one magnitude."""

from collections.abc import Sequence
from typing import Any

from feedline._errors import OptionError
from feedline.compat.dali import fn
from feedline.compat.dali.auto_aug import augmentations as a
from feedline.compat.dali.auto_aug._suites import (
    plain_enhancements,
    taken_by,
    translations,
    without,
)
from feedline.compat.dali.auto_aug.core import (
    Augmentation,
    check_keywords,
    checked_count,
    seeds_from,
    select,
    signed_bin,
)
from feedline.compat.dali.data_node import DataNode


def _suite(enhancements: list[Augmentation], *limits: Any) -> list[Augmentation]:
    use_shape, pixels, share = limits
    moves = translations(use_shape, pixels, share, 100, 100 / 224)
    return [
        *moves,
        a.shear_x,
        a.shear_y,
        a.rotate,
        *enhancements,
        a.equalize,
        a.auto_contrast,
        a.identity,
    ]


def get_rand_augment_suite(
    use_shape: bool = False, max_translate_abs: Any = None, max_translate_rel: Any = None
) -> list[Augmentation]:
    """Each of these grows stronger with the magnitude."""
    enhancements = [
        a.brightness,
        a.contrast,
        a.color,
        a.sharpness,
        a.posterize.augmentation((8, 4)),
        a.solarize,
    ]
    return _suite(enhancements, use_shape, max_translate_abs, max_translate_rel)


def get_rand_augment_non_monotonic_suite(
    use_shape: bool = False, max_translate_abs: Any = None, max_translate_rel: Any = None
) -> list[Augmentation]:
    return _suite(plain_enhancements(), use_shape, max_translate_abs, max_translate_rel)


def apply_rand_augment(
    augmentations: Sequence[Augmentation],
    data: DataNode,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **kwargs: Any,
) -> DataNode:
    if not 0 <= m < checked_count("num_magnitude_bins", num_magnitude_bins):
        raise OptionError(f"m must be from 0 to {num_magnitude_bins - 1}, got {m}")
    check_keywords(augmentations, kwargs)
    seeds = seeds_from(seed)
    for _ in range(checked_count("n", n)):
        chosen = fn.random.choice(len(augmentations), seed=next(seeds))
        bins = {
            "magnitude_bin": signed_bin(m, seed=next(seeds)),
            "num_magnitude_bins": num_magnitude_bins,
        }
        data = select(augmentations, chosen, data, **bins, **kwargs)
    return data


def rand_augment(
    data: DataNode,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    shape: Any = None,
    fill_value: int | None = 128,
    interp_type: Any = None,
    max_translate_abs: Any = None,
    max_translate_rel: Any = None,
    seed: int | None = None,
    monotonic_mag: bool = True,
    excluded: Sequence[str] | None = None,
) -> DataNode:
    """With `shape`, the image's height and width, translations are shares of those."""
    get_suite = get_rand_augment_suite if monotonic_mag else get_rand_augment_non_monotonic_suite
    suite = without(get_suite(shape is not None, max_translate_abs, max_translate_rel), excluded)
    keywords = taken_by(suite, shape=shape, fill_value=fill_value, interp_type=interp_type)
    return apply_rand_augment(suite, data, n, m, num_magnitude_bins, seed, **keywords)

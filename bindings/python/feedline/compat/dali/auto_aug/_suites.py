"""What the three schemes share in choosing their augmentations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from feedline._arguments import check_choice
from feedline._errors import OptionError
from feedline.compat.dali.auto_aug import augmentations as a
from feedline.compat.dali.auto_aug.core import Augmentation


def translations(
    use_shape: bool, pixels: Any, share: Any, default_pixels: float, default_share: float
) -> list[Augmentation]:
    """Along x and y. A limit is one number, or one for the height and one for the width."""
    if (pixels if use_shape else share) is not None:
        raise OptionError("max_translate_rel needs shape, and max_translate_abs excludes it")
    given, default = (share, default_share) if use_shape else (pixels, default_pixels)
    down, across = np.broadcast_to(default if given is None else given, 2).tolist()
    x, y = (
        (a.translate_x, a.translate_y)
        if use_shape
        else (a.translate_x_no_shape, a.translate_y_no_shape)
    )
    return [x.augmentation((0, across)), y.augmentation((0, down))]


def plain_enhancements() -> list[Augmentation]:
    """With AutoAugment's magnitudes, which do not all grow with the bin."""
    return [
        *(own.augmentation((0.1, 1.9), False, None) for own in (a.brightness, a.contrast, a.color)),
        a.sharpness.augmentation((0.1, 1.9), False, a.sharpness_kernel_shifted),
        a.posterize,
        a.solarize.augmentation((0, 256)),
    ]


def without(suite: list[Augmentation], excluded: Sequence[str] | None) -> list[Augmentation]:
    for name in excluded or []:
        check_choice("augmentation", name, [own.name for own in suite])
    return [own for own in suite if own.name not in (excluded or [])]


def taken_by(suite: Sequence[Augmentation], **keywords: Any) -> dict[str, Any]:
    return {
        name: value
        for name, value in keywords.items()
        if any(name in own.keywords for own in suite)
    }

"""AutoAugment (Cubuk et al., 2018): a random one of a policy's short chains of augmentations."""

import functools
from collections.abc import Sequence
from typing import Any

from feedline._arguments import check_choice
from feedline.compat.dali import fn
from feedline.compat.dali._conditionals import either
from feedline.compat.dali.auto_aug import _policies
from feedline.compat.dali.auto_aug import augmentations as a
from feedline.compat.dali.auto_aug._suites import plain_enhancements, taken_by, translations
from feedline.compat.dali.auto_aug.core import (
    Augmentation,
    Policy,
    check_keywords,
    seeds_from,
    select,
    signed_bin,
)
from feedline.compat.dali.data_node import DataNode

_BINS = 11


def _policy(
    name: str,
    table: str,
    use_shape: bool = False,
    max_translate_abs: Any = None,
    max_translate_rel: Any = None,
) -> Policy:
    suite = [
        *translations(use_shape, max_translate_abs, max_translate_rel, 250, 1.0),
        *plain_enhancements(),
        *(a.shear_x, a.shear_y, a.rotate, a.solarize_add, a.invert, a.equalize, a.auto_contrast),
    ]
    by_name = {own.name: own for own in suite}

    def step(text: str) -> tuple[Augmentation, float, int | None]:
        own, probability, *magnitude = text.split()
        return by_name[own], float(probability), int(magnitude[0]) if magnitude else None

    return Policy(
        name, _BINS, [list(map(step, line.split(","))) for line in table.strip().splitlines()]
    )


get_image_net_policy = functools.partial(_policy, "ImageNetPolicy", _policies.IMAGE_NET)
get_reduced_cifar10_policy = functools.partial(
    _policy, "ReducedCifar10Policy", _policies.REDUCED_CIFAR10
)
get_svhn_policy = functools.partial(_policy, "SvhnPolicy", _policies.SVHN)
get_reduced_image_net_policy = functools.partial(
    _policy, "ReducedImageNetPolicy", _policies.REDUCED_IMAGE_NET
)

_POLICIES = {
    "image_net": get_image_net_policy,
    "reduced_cifar10": get_reduced_cifar10_policy,
    "svhn": get_svhn_policy,
    "reduced_image_net": get_reduced_image_net_policy,
}


def apply_auto_augment(
    policy: Policy, data: DataNode, seed: int | None = None, **kwargs: Any
) -> DataNode:
    check_keywords([step[0] for own in policy.sub_policies for step in own], kwargs)
    seeds = seeds_from(seed)

    def run(sub_policy: Sequence[tuple[Augmentation, float, int | None]], image: DataNode) -> Any:
        for augmentation, probability, magnitude in sub_policy:
            own = None if magnitude is None else signed_bin(magnitude, seed=next(seeds))
            changed = functools.partial(
                augmentation,
                image,
                magnitude_bin=own,
                num_magnitude_bins=policy.num_magnitude_bins,
                **kwargs,
            )
            coin = fn.random.coin_flip(probability=probability, seed=next(seeds))
            image = either(coin, changed, functools.partial(a.identity, image))
        return image

    chosen = fn.random.choice(len(policy.sub_policies), seed=next(seeds))
    result: DataNode = select(
        [functools.partial(run, own) for own in policy.sub_policies], chosen, data
    )
    return result


def auto_augment(
    data: DataNode,
    policy_name: str = "image_net",
    shape: Any = None,
    fill_value: int | None = 128,
    interp_type: Any = None,
    max_translate_abs: Any = None,
    max_translate_rel: Any = None,
    seed: int | None = None,
) -> DataNode:
    """With `shape`, the image's height and width, translations are shares of those."""
    check_choice("policy_name", policy_name, _POLICIES)
    policy = _POLICIES[policy_name](shape is not None, max_translate_abs, max_translate_rel)
    suite = list(policy.augmentations.values())
    keywords = taken_by(suite, shape=shape, fill_value=fill_value, interp_type=interp_type)
    return apply_auto_augment(policy, data, seed, **keywords)


def auto_augment_image_net(data: DataNode, *args: Any, **keywords: Any) -> DataNode:
    return auto_augment(data, "image_net", *args, **keywords)

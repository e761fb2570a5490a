"""What augmentations and policies are made of."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from feedline._arguments import integer, unknown
from feedline._errors import ArgumentError, OptionError
from feedline.compat.dali import fn
from feedline.compat.dali._conditionals import choose
from feedline.compat.dali._rewrite import with_conditionals
from feedline.compat.dali.data_node import DataNode, constant

__all__ = ["Policy", "augmentation", "select", "signed_bin"]

# Each bin and each round is computed when the graph is defined.
_LARGEST_COUNT = 4096


def checked_count(name: str, count: Any) -> int:
    if not 0 <= integer(name, count) <= _LARGEST_COUNT:
        raise OptionError(f"{name} must be from 0 to {_LARGEST_COUNT}, got {count}")
    return int(count)


class _SignedBin(NamedTuple):
    bin: int | DataNode
    # 1 where the magnitude is negated.
    sign: DataNode


def signed_bin(
    magnitude_bin: int | DataNode, random_sign: DataNode | None = None, seed: int | None = None
) -> _SignedBin:
    """A bin together with a random sign, for augmentations that have `randomly_negate`."""
    sign = fn.random.coin_flip(seed=seed) if random_sign is None else random_sign
    return _SignedBin(magnitude_bin, sign)


@dataclasses.dataclass(frozen=True, eq=False)
class Augmentation:
    """A function of an image and a parameter, with the parameter for each bin of magnitudes."""

    op: Callable[..., DataNode]
    name: str
    # The first and the last magnitude, or an array of them all.
    mag_range: Any = None
    randomly_negate: bool = False
    mag_to_param: Callable[[float], Any] = np.asarray
    # Parameters are used on the host, whatever this says.
    param_device: str = "cpu"

    def augmentation(self, *values: Any, **changes: Any) -> Augmentation:
        """A copy with another `mag_range`, `randomly_negate` or `mag_to_param`."""
        changes |= zip(["mag_range", "randomly_negate", "mag_to_param"], values, strict=False)
        if changes.get("mag_to_param", False) is None:
            changes["mag_to_param"] = np.asarray
        return dataclasses.replace(self, **changes)

    @property
    def keywords(self) -> list[str]:
        return list(inspect.signature(self.op).parameters)[2:]

    def __call__(
        self,
        data: DataNode,
        *,
        magnitude_bin: Any = None,
        num_magnitude_bins: int | None = None,
        **kwargs: Any,
    ) -> DataNode:
        """Of `kwargs`, the function gets those that it names."""
        parameter = (
            None if self.mag_range is None else self._parameter(magnitude_bin, num_magnitude_bins)
        )
        own = {name: value for name, value in kwargs.items() if name in self.keywords}
        result: DataNode = with_conditionals(self.op)(data, parameter, **own)
        return result

    def _parameter(self, chosen: Any, bins: int | None) -> DataNode:
        magnitudes = self.mag_range
        if chosen is None or (bins is None and not isinstance(magnitudes, np.ndarray)):
            raise ArgumentError(f"{self.name} needs magnitude_bin and num_magnitude_bins")
        if not isinstance(magnitudes, np.ndarray):
            (first, last), count = magnitudes, checked_count("num_magnitude_bins", bins)
            magnitudes = np.linspace(first, last, count, dtype=np.float32)
        if self.randomly_negate and not isinstance(chosen, _SignedBin):
            chosen = signed_bin(chosen)
        index, sign = chosen if isinstance(chosen, _SignedBin) else (chosen, 0)
        if bins not in (None, len(magnitudes)) or not (
            isinstance(index, DataNode) or 0 <= index < len(magnitudes)
        ):
            raise OptionError(
                f"{self.name} has {len(magnitudes)} magnitudes, not bin {index} of {bins}"
            )
        if self.randomly_negate:
            magnitudes, index = (
                np.concatenate([magnitudes, -magnitudes]),
                index + sign * len(magnitudes),
            )
        return constant([self.mag_to_param(magnitude) for magnitude in magnitudes])[index]


def augmentation(function: Callable[..., DataNode] | None = None, **settings: Any) -> Any:
    """Makes an `Augmentation` of a function. The keywords are that class's."""
    if function is None:
        return functools.partial(augmentation, **settings)
    given = {name: value for name, value in settings.items() if value is not None}
    return Augmentation(function, given.pop("name", function.__name__), **given)


def select(
    ops: Sequence[Callable[..., Any]], selected_op_idx: DataNode, *op_args: Any, **op_kwargs: Any
) -> Any:
    """Calls, for each sample, the function that `selected_op_idx` numbers."""
    return choose(selected_op_idx, [functools.partial(op, *op_args, **op_kwargs) for op in ops])


@dataclasses.dataclass
class Policy:
    """AutoAugment draws a sub-policy: some augmentations, each with a probability and a bin."""

    name: str
    num_magnitude_bins: int
    sub_policies: Sequence[Sequence[tuple[Augmentation, float, int | None]]]

    @property
    def augmentations(self) -> dict[str, Augmentation]:
        return {step[0].name: step[0] for sub_policy in self.sub_policies for step in sub_policy}


def seeds_from(seed: int | None) -> Iterator[int | None]:
    """Draws that share a seed would be alike, so each gets another."""
    return itertools.repeat(None) if seed is None else itertools.count(seed * 1000)


def check_keywords(augmentations: Sequence[Augmentation], keywords: dict[str, Any]) -> None:
    known = {name for own in augmentations for name in own.keywords}
    for name in keywords.keys() - known:
        raise ArgumentError(unknown("option", name, known))

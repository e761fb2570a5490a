"""The built-in samplers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from feedline import _native
from feedline._arguments import checked_keywords, integer, number, optional_integer, wrong_type
from feedline._recipe import MadeFromRecipe, Recipe
from feedline._values import for_native, indices


class _Described:
    _recipe: Recipe

    def __repr__(self) -> str:
        shown = [f"<{len(arg)} samples>" for arg in self._recipe.args]
        shown += [f"{name}={value}" for name, value in self._recipe.kwargs.items()]
        return f"{self._recipe.name}({', '.join(shown)})"


class Sampler(_Described, MadeFromRecipe[_native.Sampler]):
    """Chooses an epoch's samples. `fl.weighted` and `fl.repeated_augmentation` make one."""


class BatchSampler(_Described, MadeFromRecipe[_native.BatchSampler]):
    """Chooses an epoch's batches. `fl.bucketed` makes one."""


def native_sampler(sampler: Any, kept: list[Callable[[int], Any]]) -> _native.Sampler | None:
    """What it adds to `kept` must live as long as the result."""
    if sampler is None or isinstance(sampler, Sampler):
        return None if sampler is None else sampler._native
    if not callable(sampler):
        wrong_type("sampler", "fl.weighted(...) or a function from epoch to indices", sampler)
    kept.append(lambda epoch: indices("a sampler's result", sampler(epoch)))
    return _native.Sampler.from_function(for_native(kept[-1]))


def native_batch_sampler(
    sampler: Any, kept: list[Callable[[int], Any]]
) -> _native.BatchSampler | None:
    if sampler is None or isinstance(sampler, BatchSampler):
        return None if sampler is None else sampler._native
    if not callable(sampler):
        wrong_type("batch_sampler", "fl.bucketed(...) or a function from epoch to lists", sampler)
    kept.append(lambda epoch: [indices("a batch", rows) for rows in sampler(epoch)])
    return _native.BatchSampler.from_function(for_native(kept[-1]))


def _per_sample(name: str, values: Any) -> NDArray[np.float64]:
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "biuf":
        wrong_type(name, "one number for each sample", values)
    return array.astype(np.float64)


@checked_keywords
def weighted(weights: ArrayLike, num_samples: int | None = None) -> Sampler:
    """Draws `num_samples` an epoch with replacement, in proportion to `weights`."""
    shares = _per_sample("weights", weights)
    native = _native.Sampler.weighted(shares, optional_integer("num_samples", num_samples))
    return Sampler(native, Recipe("weighted", shares, num_samples=num_samples))


@checked_keywords
def repeated_augmentation(n: int) -> Sampler:
    """Shuffles, and takes each sample `n` times in a row, with other random draws each time.

    The copies go to different ranks. An epoch keeps the dataset's length, so it has one in `n` of
    the samples.
    """
    native = _native.Sampler.repeated_augmentation(integer("n", n))
    return Sampler(native, Recipe("repeated_augmentation", n=n))


@checked_keywords
def bucketed(
    lengths: ArrayLike, batch_size: int | None = None, max_total: float | None = None
) -> BatchSampler:
    """Batches of samples of similar length, mixed afresh every epoch.

    Args:
        lengths: Of each sample, in any unit.
        batch_size: The most rows in a batch.
        max_total: A limit on a batch's padded length: its rows times its longest sample.
    """
    sizes = _per_sample("lengths", lengths)
    limit = None if max_total is None else number("max_total", max_total)
    native = _native.BatchSampler.bucketed(sizes, optional_integer("batch_size", batch_size), limit)
    return BatchSampler(native, Recipe("bucketed", sizes, batch_size=batch_size, max_total=limit))

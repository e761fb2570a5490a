"""Choosing samples with a Python function."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from feedline._errors import OptionError

if TYPE_CHECKING:
    from feedline._dataset import Dataset

_BATCH_SIZE = 1000


def kept_samples(
    dataset: Dataset, function: Callable[[Any], Any], batched: bool
) -> NDArray[np.bool_]:
    """What `function` says of each sample. Threads read ahead while it runs on this one."""
    if dataset._native.is_random():
        raise OptionError(
            "cannot filter by a field that a random op or a mix changes in every epoch: "
            "filter first"
        )
    answers = [np.zeros(0, bool)]
    for rows, batch in _batches(dataset):
        if batched:
            answer = np.asarray(function(batch))
        else:
            samples = zip(*batch.values(), strict=True)
            answer = np.array([_truth(function(dict(zip(batch, s, strict=True)))) for s in samples])
        if answer.shape != (rows,) or answer.dtype != np.bool_:
            raise OptionError(
                f"the filter must return {rows} bools for a batch of {rows} samples, "
                f"not {answer.dtype} {answer.shape}"
            )
        answers.append(answer)
    return np.concatenate(answers)


def _batches(dataset: Dataset) -> Iterator[tuple[int, dict[str, Any]]]:
    from feedline._loader import Loader

    if len(dataset) > 0:
        with Loader(dataset, _BATCH_SIZE, distributed=False) as loader:
            yield from ((len(batch.index), dict(batch)) for batch in loader)


def _truth(answer: Any) -> bool:
    if callable(answer):
        raise OptionError(f"the filter returned {answer!r}, and not its result")
    return bool(answer)

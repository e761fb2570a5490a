"""Fields in the types and shapes of DALI's outputs."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline._dataset import Dataset
from feedline._errors import DataError
from feedline._feature import Feature
from feedline.compat.dali._reader import Output


def as_is(field: str) -> Output:
    return operator.itemgetter(field)


def each(field: str, convert: Callable[[Any], NDArray[Any]]) -> Output:
    return lambda batch: [convert(sample) for sample in batch[field]]


def narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """int64 as int32, and other types as they are."""
    if values.dtype != np.int64:
        return values
    narrow = values.astype(np.int32)
    if not np.array_equal(narrow, values):
        raise DataError(f"{values[narrow != values][0]} does not fit DALI's int32")
    return narrow


def vector(field: str) -> Output:
    """A label: a single value has the shape (1,), and integers are int32."""

    def output(batch: Any) -> Any:
        column = batch[field]
        if isinstance(column, list):
            return [narrowed(sample) for sample in column]
        return narrowed(column if column.ndim > 1 else column[:, None])

    return output


def of_any_size(open_dataset: Callable[..., Dataset], **declared: Feature) -> Dataset:
    """Lets every extent vary, as in DALI, though the first samples agree on it."""
    inferred = open_dataset(features=declared).schema.items()
    varying = {
        name: Feature(feature.dtype, [None] * len(feature.shape))
        for name, feature in inferred
        if str(feature.dtype) != "any"
    }
    return open_dataset(features=varying | declared)

"""Fields in the types and shapes of DALI's outputs."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from feedline._dataset import Dataset
from feedline._feature import Feature
from feedline.compat.dali.data_node import DataNode, apply


def as_is(field: DataNode) -> DataNode:
    return field


def label(field: DataNode) -> DataNode:
    """A single value has the shape (1,), and integers are int32."""
    return apply("_label", field)


def has_nodes(options: dict[str, Any], names: Iterable[str]) -> bool:
    return any(isinstance(options.get(name), DataNode) for name in names)


def list_labels(options: dict[str, Any]) -> None:
    """DALI takes a single number for a list of one."""
    if "labels" in options and np.isscalar(options["labels"]):
        options["labels"] = [options["labels"]]


def of_any_size(open_dataset: Callable[..., Dataset], **declared: Feature) -> Dataset:
    """Lets every extent vary, as in DALI, though the first samples agree on it."""
    inferred = open_dataset(features=declared).schema.items()
    varying = {
        name: Feature(feature.dtype, [None] * len(feature.shape))
        for name, feature in inferred
        if str(feature.dtype) != "any"
    }
    return open_dataset(features=varying | declared)

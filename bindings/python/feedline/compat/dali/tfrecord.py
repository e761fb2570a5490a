"""Descriptions of features, as `nvidia.dali.tfrecord` has them."""

from collections.abc import Sequence
from typing import Any

from feedline._arguments import check_choice
from feedline._errors import ArgumentError, OptionError
from feedline._feature import Feature

__all__ = ["FixedLenFeature", "VarLenFeature", "float32", "int64", "string"]

int64 = "int64"
float32 = "float32"
string = "string"


def _feature(shape: Sequence[int | None], dtype: str, default: Any) -> Feature:
    check_choice("dtype", dtype, [int64, float32, string])
    if dtype != string:
        return Feature(dtype, shape, default)
    if list(shape) not in ([], [1]):
        raise OptionError("a string feature must be a FixedLenFeature of the shape []")
    return Feature("bytes", (), default)


def FixedLenFeature(shape: Sequence[int], dtype: str, default_value: Any) -> Feature:
    """A string comes as a uint8 vector. Records that lack the feature get the default."""
    return _feature(shape, dtype, default_value)


def VarLenFeature(*arguments: Any) -> Feature:
    """`(dtype, default)`, or `(partial_shape, dtype, default)`. A missing feature is empty."""
    if len(arguments) not in (2, 3):
        raise ArgumentError(
            "VarLenFeature takes (dtype, default) or (partial_shape, dtype, default)"
        )
    partial_shape = arguments[0] if len(arguments) == 3 else []
    return _feature([None, *partial_shape], arguments[-2], 0)

"""What a field holds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from feedline._arguments import integer, text, wrong_type
from feedline._errors import OptionError
from feedline._fields import field_value, sample_values

_WITHOUT_NUMPY_TYPE = ("str", "bytes", "bfloat16", "any", "json")


def dtype_name(dtype: Any) -> str:
    """Takes a name, a NumPy or torch dtype, or a Python type."""
    if dtype is str or dtype is bytes:
        return str(dtype.__name__)
    name = str(dtype).removeprefix("torch.")
    if name in _WITHOUT_NUMPY_TYPE:
        return name
    try:
        return str(np.dtype(dtype if isinstance(dtype, type) else name).name)
    except TypeError:
        raise OptionError(f"{dtype!r} is not a dtype") from None


class Feature:
    """The type and shape of a field.

    Attributes:
        dtype: A NumPy dtype, or "bfloat16", "str", "bytes" (a list of byte strings), "json" (lists
            and dicts) or "any" (the samples disagree). One byte string is a uint8 vector, which
            `Feature("bytes")` gives.
        shape: `None` is an extent that varies. A field without any is stacked in a batch.
        default: The value of samples that lack the field.
        box_format: For boxes: "xywh", "xyxy" or "cxcywh" in pixels, or with "_ratio" in fractions.
        per_object: It has a row for each object, which leaves when its box is cropped away. By
            default that is told from whether its rows follow the number of boxes.
    """

    def __init__(
        self,
        dtype: Any,
        shape: int | Sequence[int | None] = (),
        default: Any = None,
        *,
        box_format: str | None = None,
        per_object: bool | None = None,
    ) -> None:
        name = dtype_name(dtype)
        extents = tuple(shape) if isinstance(shape, Sequence) else (shape,)
        if name == "bytes" and not extents:
            name, extents = "uint8", (None,)
        self.dtype: Any = name if name in _WITHOUT_NUMPY_TYPE else np.dtype(name)
        self.shape = tuple(None if n in (None, -1) else integer("an extent", n) for n in extents)
        self.default = default
        self.box_format = box_format
        self.per_object = None if per_object is None else bool(per_object)
        if any(n is not None and n < 0 for n in self.shape):
            raise OptionError(f"the shape {self.shape} has a negative extent")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Feature):
            return NotImplemented
        same_form = (str(self.dtype), self.shape) == (str(other.dtype), other.shape)
        return (
            same_form
            and self._marks() == other._marks()
            and np.array_equal(self.default, other.default)
        )

    def __hash__(self) -> int:
        return hash((str(self.dtype), self.shape))

    def __reduce__(self) -> tuple[Any, ...]:
        marks = {"box_format": self.box_format, "per_object": self.per_object}
        return Feature, (str(self.dtype), self.shape, self.default), marks

    def __repr__(self) -> str:
        default = "" if self.default is None else f", default={self.default!r}"
        marks = "".join(f", {name}={value!r}" for name, value in self._marks().items())
        return f"Feature({str(self.dtype)!r}, {self.shape}{default}{marks})"

    def _marks(self) -> dict[str, Any]:
        marks = {"box_format": self.box_format, "per_object": self.per_object}
        return {name: value for name, value in marks.items() if value}


def native_schema(features: Mapping[str, Feature] | None) -> dict[str, Any]:
    schema = {}
    for name, feature in (features or {}).items():
        if not isinstance(feature, Feature):
            wrong_type(f"the feature of {name!r}", "an fl.Feature", feature)
        default = feature.default
        if feature.dtype == "json":
            value = sample_values({name: default}, [name])[name]
        elif isinstance(default, int | float | np.number):
            value = field_value(name, np.full([n or 0 for n in feature.shape], default))
        else:
            value = None if default is None else field_value(name, default)
        boxes = text("box_format", feature.box_format or "none")
        schema[name] = (str(feature.dtype), feature.shape, value, boxes, feature.per_object)
    return schema


def python_schema(native: Mapping[str, Any]) -> dict[str, Feature]:
    return {
        name: Feature(
            *form, box_format=None if boxes == "none" else boxes, per_object=per_object or None
        )
        for name, (*form, boxes, per_object) in native.items()
    }

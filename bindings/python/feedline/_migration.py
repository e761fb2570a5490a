"""Pickles of version 1 hold only the arguments that were given. This adds the defaults they had."""

from typing import Any

from feedline import _native
from feedline._errors import DataError, OptionError

_Call = tuple[tuple[Any, ...], dict[str, Any]]

_MAP = {"boxes": False, "masks": False, "keypoints": False, "flip_pairs": []}
_READERS: dict[str, dict[str, Any]] = {
    "coco": {"sort_categories": False},
}


def from_version_1(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
    if name == "open":
        return _open(args[0], args[1], kwargs)
    if name == "image.decode" and len(args) < 2:
        return args, {"orient": False} | kwargs
    if name == "Dataset.map" and isinstance(args[1], str):
        return args, _MAP | kwargs
    if name == "Dataset._part_of_split":
        return args, {"group": False}
    return args, kwargs


def _open(paths: list[str], format: str | None, options: dict[str, Any]) -> _Call:
    given = {name: value for name, value in options.items() if value is not None}
    try:
        format = format or _native.detect_format(paths, given)
    except (DataError, OptionError):
        # Any folder was taken for class folders.
        format = "file"
    known = {name for name, *_ in _native.formats()[format][1]}
    defaults = {"trust_paths": True} if "trust_paths" in known else {}
    return (paths, format), defaults | _READERS.get(format, {}) | given

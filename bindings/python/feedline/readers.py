"""A function for each format. `fl.open` finds the format by itself."""

from typing import Any

from feedline import _native
from feedline._arguments import describe_options
from feedline._dataset import Dataset
from feedline._open import Paths, open
from feedline._open import open_object as python

__all__ = ["file", "python"]


def file(path: Paths | None = None, **options: Any) -> Dataset:
    """One sample per file: class folders, a flat folder, or a list of names and labels.

    The fields are `image`, the file's bytes, and `label`.
    """
    return open(path, "file", **options)


for _name, (_, _table) in _native.formats().items():
    globals()[_name].__doc__ = f"{globals()[_name].__doc__}{describe_options(_table)}"

"""Contact sheets."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline import _native
from feedline._arguments import integer, optional_integer
from feedline._values import indices


class Sheet:
    """What `Dataset.show` draws. A notebook displays it, and `save` writes it to a file."""

    def __init__(self, native: _native.Sheet) -> None:
        self._native = native

    def __repr__(self) -> str:
        height, width, _ = self.pixels.shape
        return f"<feedline.Sheet: {len(self.indices)} samples, {width}x{height}; save() writes it>"

    def _repr_png_(self) -> bytes:
        return self._native.png()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.pixels, dtype=dtype)

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """The image, as (H, W, 3)."""
        return self._native.pixels()

    @property
    def indices(self) -> list[int]:
        """The samples that it shows."""
        return self._native.indices()

    @property
    def errors(self) -> list[str]:
        """The causes for which some of them could not be drawn."""
        return self._native.errors()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a PNG or a JPEG, as the name's extension says."""
        self._native.save(os.fsdecode(path))


def draw(dataset: _native.Dataset, chosen: Any, columns: int | None, size: int) -> Sheet:
    if isinstance(chosen, slice):
        chosen = range(dataset.size())[chosen]
    numbers = None if chosen is None else indices("indices", np.atleast_1d(chosen)).tolist()
    width = optional_integer("columns", columns, bits=32)
    return Sheet(_native.show(dataset, numbers, width, integer("size", size, bits=32)))

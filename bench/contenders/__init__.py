"""A module for each loader, with its `VERSION` and `make_epoch(settings)`."""

from collections.abc import Callable, Iterator
from typing import Any

# Runs one epoch, and yields each batch's images and labels as NumPy arrays.
RunEpoch = Callable[[], Iterator[tuple[Any, Any]]]

# tools/op_stubs.py writes this file from the ops' option tables.

from collections.abc import Sequence
from typing import Any

from feedline._op import Op

__all__ = [
    "get",
]

def get(
    path: str,
    dtype: Any,
    shape: int | Sequence[int | None] = (),
) -> Op:
    """Takes one value out of JSON, text or bytes.

    A value that is missing or does not fit is a data error. A null is NaN in floats, and None in
    text, lists and JSON.

    Args:
        path: Keys and positions, as in "meta.boxes[0]", or a JSON Pointer such as "/a.b/0".
        dtype: A type of numbers, str or "json".
        shape: That of a list, with None for an extent that varies.
    """

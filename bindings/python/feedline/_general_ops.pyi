# tools/op_stubs.py writes this file from the ops' option tables.

from collections.abc import Iterable

from feedline._op import Op

__all__ = [
    "random_apply",
]

def random_apply(
    ops: Op | Iterable[Op],
    p: float = 0.5,
) -> Op:
    """Applies either all of several ops or none of them, at random.

    Args:
        ops: The ops. Together they must keep the field's type and axes.
        p: The probability that they are applied to a sample.
    """

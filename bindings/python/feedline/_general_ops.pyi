# tools/op_stubs.py writes this file from the ops' option tables.

from collections.abc import Iterable, Sequence

from feedline._op import Op

__all__ = [
    "random_apply",
    "random_choice",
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

def random_choice(
    branches: Sequence[Op | Iterable[Op]],
    p: float | Sequence[float] | None = None,
) -> Op:
    """Applies one of several ops, or lists of ops, at random.

    Args:
        branches: Each is an op or a list, which may be empty. All must give the same type and axes.
        p: A weight for each branch. By default they are equal.
    """

"""The result of `explain`."""


class Explanation(str):
    """Text that a REPL or a notebook shows as its lines, without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)

"""A function for each format. `fl.open` finds the format by itself."""

from feedline import _native, _open
from feedline._python_source import open_object as python

__all__ = ["python"]
__all__ += _native.formats()

globals().update({name: _open.named_reader(name) for name in _native.formats()})


def __getattr__(name: str) -> _open.NamedReader:
    """For a format that native code has registered since the import, and for type checkers."""
    if name not in _native.formats():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _open.named_reader(name)

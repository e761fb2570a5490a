"""Formats written in Python, and plugins written in C++."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from feedline import _native
from feedline._arguments import checked_keywords, text, wrong_type
from feedline._dataset import Dataset
from feedline._errors import DataError, NotFoundError, OptionError
from feedline._python_source import read_object
from feedline._values import plain

_plugins: set[Path] = set()


@checked_keywords
def register_format(
    name: str, *, open: Callable[..., Any], detect: Callable[[str], bool] | None = None
) -> None:
    """Teaches `fl.open` a format, for the life of the process. It is also `fl.readers.<name>`.

    Args:
        name: What `format=` takes.
        open: Gets the path, or a list if there are several, and returns a dataset or any object
            that `fl.readers.python` takes. Its further parameters are the format's options.
        detect: Says whether a path is the format's own. Without it the format must be named.
    """
    if not callable(open) or not (detect is None or callable(detect)):
        wrong_type("open and detect", "functions of a path", detect if callable(open) else open)
    if text("name", name) == "python":
        raise OptionError("there already is a format 'python'")

    def open_paths(paths: list[str], options: dict[str, Any]) -> Dataset:
        if not paths:
            raise OptionError(f"the {name} reader needs a path")
        given = {option: value for option, value in options.items() if value != defaults[option]}
        opened = open(paths[0] if len(paths) == 1 else paths, **given)
        return opened if isinstance(opened, Dataset) else read_object(opened, paths=paths)

    def is_own(path: str) -> bool:
        # It is shown the files, folders and URLs of every other format.
        try:
            return detect is not None and bool(detect(path))
        except (OSError, ValueError, DataError):
            return False

    table = _option_table(open)
    defaults = {option: default for option, _, default, _ in table}
    summary = (inspect.getdoc(open) or "").partition("\n")[0]
    _native.register_format(name, summary, table, open_paths, is_own)


def _option_table(open: Callable[..., Any]) -> list[tuple[str, bool, Any, str]]:
    table = []
    for parameter in list(inspect.signature(open).parameters.values())[1:]:
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            is_simple = isinstance(parameter.default, str | int | float)
            default = plain(parameter.name, parameter.default) if is_simple else None
            table.append((parameter.name, isinstance(default, str), default, ""))
    return table


def get_include() -> str:
    """The folder of the C++ headers that match this package, for a compiler's `-I`."""
    return str(Path(_native.__file__).parent / "include")


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Loads a shared library that adds formats or ops. Loading it again does nothing."""
    library = Path(path).resolve()
    if library in _plugins:
        return
    if not library.is_file():
        raise NotFoundError(f"{library}: there is no such plugin")
    before = len(_native.formats()), len(_native.op_names())
    _native.load_plugin(str(library))
    if (len(_native.formats()), len(_native.op_names())) == before:
        raise OptionError(
            f"{library} has registered no format and no op: do that in FEEDLINE_PLUGIN {{ ... }}, "
            "from <feedline/plugin.h>"
        )
    _plugins.add(library)

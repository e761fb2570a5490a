"""Opening datasets."""

import inspect
import keyword
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

from feedline import _native
from feedline._arguments import describe_options, text, wrong_type
from feedline._dataset import Dataset
from feedline._errors import OptionError
from feedline._feature import Feature, dtype_name
from feedline._hub_objects import is_hub_object, open_hub_object
from feedline._python_source import open_object
from feedline._recipe import Recipe
from feedline._values import plain

OnePath = str | bytes | os.PathLike[str]
Paths = OnePath | Iterable[OnePath]

_SCHEMES = ("http", "https", "s3", "gs", "hf")
_SECRET_URL = r"(?i)https?://([^/?]*@|[^?]*\?(.*&)?[^=&]*(sig|token|key|secret|auth|pass|jwt|cred))"


def open(
    path: Any = None,
    format: str | None = None,
    *,
    split: str | None = None,
    config: str | None = None,
    **options: Any,
) -> Dataset:
    """Opens a dataset, and finds its format from its content and layout.

    Args:
        path: A file, a folder, a glob, a brace range such as "train-{000..127}", or a list of
            those; local, or at an http://, https://, s3://, gs:// or hf:// URL. A
            `datasets.Dataset` is read from its files. Any other object with `__len__` and
            `__getitem__` goes to `readers.python`.
        format: The name of a reader in `fl.readers`, if it is not to be detected.
        split: In a folder of splits, the one to open, such as "train".
        config: For a dataset that has several configurations, the one to open.
        options: That reader's options.
    """
    options |= {
        name: value for name, value in [("split", split), ("config", config)] if value is not None
    }
    if format is None and is_hub_object(path):
        return open_hub_object(path, **options)
    if format == "python" or (format is None and _holds_samples(path)):
        return open_object(path, **options)

    paths = [_absolute(item) for item in _listed(path)]
    given = _portable_options(options, format, has_paths=bool(paths))
    native = _native.open(paths, "" if format is None else text("format", format), given)
    return Dataset(native, _OpenRecipe("open", paths, format, **given))


class NamedReader(Protocol):
    def __call__(self, path: Paths | None = None, **options: Any) -> Dataset: ...


def named_reader(name: str) -> NamedReader:
    """The function of `fl.readers` for a format, with the keywords and the help of its table."""

    def reader(path: Paths | None = None, **options: Any) -> Dataset:
        return open(path, name, **options)

    summary, table = _native.formats()[name]
    signature = inspect.signature(reader)
    path, others = signature.parameters.values()
    keywords = [
        inspect.Parameter(option, inspect.Parameter.KEYWORD_ONLY, default=default)
        for option, _, default, _ in table
        if option.isidentifier() and not keyword.iskeyword(option)
    ]
    reader.__signature__ = signature.replace(parameters=[path, *keywords, others])  # type: ignore[attr-defined]
    reader.__name__ = reader.__qualname__ = name
    reader.__module__ = "feedline.readers"
    reader.__doc__ = f"{summary}\n{describe_options(table)}"
    return reader


class _OpenRecipe(Recipe):
    def __reduce__(self) -> tuple[Any, ...]:
        paths, format = self.args
        if any(map(_holds_secret, (paths, *self.kwargs.values()))):
            raise OptionError(
                "a dataset whose URLs hold a password or a signature is not pickled: "
                "open it in each process"
            )
        if format is None:
            format = _native.detect_format(paths, self.kwargs)
            self.args = (paths, format)
        options = {name: default for name, _, default, _ in _native.formats()[format][1]}
        options |= {name: value for name, value in self.kwargs.items() if value is not None}
        return Recipe("open", paths, format, **options).__reduce__()


def _holds_secret(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_holds_secret, value))
    return isinstance(value, str) and re.match(_SECRET_URL, value) is not None


def _portable_options(options: dict[str, Any], format: Any, has_paths: bool) -> dict[str, Any]:
    """Plain values, with which a pickle finds the same files from any working folder."""
    formats = _native.formats()
    candidates = [name for name in formats if format in (name, None)]
    kinds = {option: kind for name in candidates for option, kind, _, _ in formats[name][1]}
    given = {name: _as_option(name, kinds.get(name), value) for name, value in options.items()}
    if has_paths:
        return given
    for name, (root, lists) in _native.file_list_options().items():
        has_names = any(kinds.get(o) == "strings" and given.get(o) is not None for o in lists)
        if name in candidates and root and has_names and given.get(root) is None:
            given[root] = str(Path.cwd())
    return given


def _as_option(name: str, kind: str | None, value: Any) -> Any:
    if value is None:
        return None
    if kind == "path":
        return _absolute(plain(name, value))
    if kind == "paths":
        return [_absolute(item) for item in _listed(plain(name, value))]
    if kind == "dtypes":
        return [dtype_name(one) for one in (value if isinstance(value, list | tuple) else [value])]
    if isinstance(value, Mapping):
        value = {
            key: {**vars(item), "dtype": str(item.dtype)} if isinstance(item, Feature) else item
            for key, item in value.items()
        }
    return plain(name, value)


def _is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _holds_samples(value: Any) -> bool:
    if _is_path(value) or not (hasattr(value, "__len__") and hasattr(value, "__getitem__")):
        return False
    return len(value) > 0 and not _is_path(value[0]) if isinstance(value, list | tuple) else True


def _listed(path: Any) -> list[Any]:
    if path is None:
        return []
    # A set's order differs between processes, and ranks must agree.
    if isinstance(path, set | frozenset):
        return sorted(path, key=str)
    return list(path) if isinstance(path, Iterable) and not _is_path(path) else [path]


def _absolute(path: Any) -> str:
    if not _is_path(path):
        wrong_type("a path", "a string or a Path", path)
    name = os.fsdecode(path)
    if not name:
        raise OptionError("a path must not be empty")
    if name.startswith(tuple(f"{scheme}://" for scheme in _SCHEMES)):
        return name
    if "://" in name:
        scheme = name.partition("://")[0]
        raise OptionError(f"{scheme}:// is not supported: use one of {', '.join(_SCHEMES)}")
    # Path leaves one slash of two.
    if isinstance(path, os.PathLike) and name.partition(":/")[0] in _SCHEMES and ":/" in name:
        raise OptionError("a URL must be a string, not a Path")
    return str(Path(os.path.expanduser(name)).absolute())  # noqa: PTH111 (Path's raises for "~x")

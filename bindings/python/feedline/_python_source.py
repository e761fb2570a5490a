"""Python objects as datasets."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from typing import Any

from feedline import _native
from feedline._arguments import checked_keywords, text, wrong_type
from feedline._dataset import Dataset
from feedline._errors import OptionError
from feedline._feature import Feature
from feedline._functions import Function, Inferred, Parallel
from feedline._recipe import Recipe
from feedline._values import for_native, plain


@checked_keywords
def open_object(
    source: Any,
    features: Mapping[str, Feature] | None = None,
    fields: Sequence[str] | None = None,
    parallel: Parallel = None,
) -> Dataset:
    """Reads any object with `__len__` and `__getitem__`.

    It may also have `source(i)`, which says where a sample lies, a dict `metadata`, and a
    `fingerprint`, which tells it from other datasets of its size when a loader resumes.

    Args:
        source: Its items are dicts, tuples, or single values. A dict inside one gives the fields
            "outer.inner".
        features: Declares fields. The others are inferred from the first 100 items.
        fields: Names for a tuple's items or a single value. By default "0", "1", ... or "data".
        parallel: None makes one call at a time. "threads" says that the source is thread-safe.
            "processes" calls it in the loader's worker processes, and seeds the global random
            generators for each sample.
    """
    return read_object(source, features, fields, parallel)


def read_object(
    source: Any,
    features: Mapping[str, Feature] | None = None,
    fields: Sequence[str] | None = None,
    parallel: Parallel = None,
    inferred: Inferred | None = None,
    paths: Sequence[str] = (),
) -> Dataset:
    """`paths` are those from which a format has made it. Stored pickles name this function."""
    if not (hasattr(source, "__len__") and hasattr(source, "__getitem__")):
        wrong_type("the source", "an object with __len__ and __getitem__", source)
    listed = [fields] if isinstance(fields, str) else fields or ()
    names = None if fields is None else [text("a field", name) for name in listed]

    function = Function(lambda index, *_: _as_fields(source[index], names), source, parallel)
    facts = _Facts(source, paths)
    function.fingerprint = facts.fingerprint
    make = functools.partial(_native.read_function, len(source), function.native, facts.native())
    native, inferred = function.bind(make, features, inferred)
    recipe = Recipe(
        "_python_source.read_object",
        source,
        features=dict(features or {}),
        fields=names,
        parallel=parallel,
        inferred=inferred,
    )
    recipe.functions, recipe.callee = [function], facts
    return Dataset(native, recipe)


class _Facts:
    """What a source offers beside its items. It may use those names for something else."""

    def __init__(self, source: Any, paths: Sequence[str]) -> None:
        self._object = source
        self._paths = paths

    def native(self) -> tuple[Any, ...]:
        has_places = self._paths or callable(getattr(self._object, "source", None))
        place = for_native(self._source) if has_places else None
        return place, for_native(self._metadata), for_native(self.fingerprint)

    def _source(self, index: int) -> str | None:
        # It names the place of an error, which one of its own must not hide.
        with contextlib.suppress(Exception):
            return str(self._object.source(index))
        return f"{self._paths[0]}, sample {index}" if len(self._paths) == 1 else None

    def _offered(self, name: str) -> Any:
        value = getattr(self._object, name, None)
        with contextlib.suppress(TypeError):
            return value() if callable(value) else value
        return None

    def _metadata(self) -> dict[str, Any]:
        offered, metadata = self._offered("metadata"), {}
        for key, value in offered.items() if isinstance(offered, Mapping) else ():
            with contextlib.suppress(OptionError):
                metadata[str(key)] = plain("metadata", value)
        return metadata

    def fingerprint(self) -> str | None:
        offered = self._offered("fingerprint")
        if isinstance(offered, str | bytes | int | tuple):
            return repr(offered)
        return "\n".join(path.rpartition("/")[2].partition("?")[0] for path in self._paths) or None


def _as_fields(item: Any, names: list[str] | None) -> Mapping[str, Any]:
    if isinstance(item, Mapping):
        return item
    if not isinstance(item, tuple):
        item, names = (item,), names or ["data"]
    keys = names or getattr(item, "_fields", None) or [str(i) for i in range(len(item))]
    if len(keys) != len(item):
        raise OptionError(f"fields has {len(keys)} names, but an item has {len(item)} values")
    return dict(zip(keys, item, strict=True))

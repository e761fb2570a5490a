"""Python objects as datasets."""

from collections.abc import Mapping, Sequence
from typing import Any

from feedline import _native
from feedline._arguments import checked_keywords, text, wrong_type
from feedline._dataset import Dataset
from feedline._errors import OptionError
from feedline._feature import Feature, native_schema
from feedline._functions import Parallel, sample_maker
from feedline._recipe import Recipe
from feedline._values import for_native


@checked_keywords
def open_object(
    source: Any,
    features: Mapping[str, Feature] | None = None,
    fields: Sequence[str] | None = None,
    parallel: Parallel = None,
) -> Dataset:
    """Reads any object with `__len__` and `__getitem__`, which is called on the loader's threads.

    Args:
        source: Its items are dicts of fields, tuples, or single values.
        features: Declares fields. The others are inferred from the first 100 items.
        fields: Names for a tuple's items or a single value. By default "0", "1", ... or "data".
        parallel: None makes one call at a time. "threads" says that the source is thread-safe.
    """
    if not (hasattr(source, "__len__") and hasattr(source, "__getitem__")):
        wrong_type("the source", "an object with __len__ and __getitem__", source)
    listed = [fields] if isinstance(fields, str) else fields or ()
    names = None if fields is None else [text("a field", name) for name in listed]

    get = sample_maker(lambda index: _as_fields(source[index], names), source, parallel)
    native = _native.from_function(len(source), for_native(get), native_schema(features))
    recipe = Recipe(
        "readers.python", source, features=dict(features or {}), fields=names, parallel=parallel
    )
    dataset = Dataset(native, recipe)
    dataset._function = get
    return dataset


def _as_fields(item: Any, names: list[str] | None) -> Mapping[str, Any]:
    if isinstance(item, Mapping):
        return item
    if not isinstance(item, tuple):
        item, names = (item,), names or ["data"]
    keys = names or getattr(item, "_fields", None) or [str(i) for i in range(len(item))]
    if len(keys) != len(item):
        raise OptionError(f"fields has {len(keys)} names, but an item has {len(item)} values")
    return dict(zip(keys, item, strict=True))

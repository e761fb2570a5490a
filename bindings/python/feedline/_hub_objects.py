"""Objects of Hugging Face's `datasets`, read from the Arrow files behind them."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from feedline import _native
from feedline._dataset import Dataset
from feedline._errors import OptionError
from feedline._recipe import Recipe
from feedline._values import plain

_TYPES = ("Dataset", "DatasetDict", "IterableDataset", "IterableDatasetDict")


def is_hub_object(source: Any) -> bool:
    module = sys.modules.get("datasets")
    return isinstance(source, tuple(getattr(module, name, ()) for name in _TYPES))


def open_hub_object(source: Any, split: str | None = None, **options: Any) -> Dataset:
    """Its stored values, in its order. A table that exists only in memory is written out once."""
    if isinstance(source, dict):
        if split not in source:
            raise OptionError(f"it holds the splits {', '.join(source)}: choose one with split=")
        source = source[split]
    elif split is not None:
        raise OptionError("it has no splits, so leave split= out")
    if not hasattr(source, "cache_files"):
        raise OptionError("a streaming dataset has no random access: open its hf:// address")
    if source.format["type"] == "custom":
        raise OptionError(
            "the dataset has a transform, which reading its files would pass over: "
            "give it to fl.readers.python, or open ds.with_format(None) and use native ops"
        )

    recipe = Recipe("open", source, **options)
    columns = source.column_names
    if source.format["columns"] and not source.format["output_all_columns"]:
        columns = source.format["columns"]
    given = {"columns": columns} | {name: plain(name, value) for name, value in options.items()}
    files = _unchanged_files(source)
    if files is None:
        return Dataset(_from_copy(source, given), recipe)
    native = _native.open(files, "arrow", given)
    if source._indices is not None:
        native = native.take(np.array(source._indices.column(0), np.int64))
    return Dataset(native, recipe)


def _unchanged_files(source: Any) -> list[str] | None:
    """None if the table differs from its files in more than its choice of columns."""
    import pyarrow as pa

    rows = getattr(source.data, "blocks", [[source.data]])
    if any(len(row) != 1 or not hasattr(row[0], "path") for row in rows):
        return None
    for (block,) in rows:
        if any(
            replay[0] not in ("replace_schema_metadata", "drop", "select")
            for replay in block.replays
        ):
            return None
        with pa.memory_map(block.path) as file:
            stored = type(source.features).from_arrow_schema(pa.ipc.open_stream(file).schema)
        if any(stored.get(name) != feature for name, feature in source.features.items()):
            return None
    return [block.path for (block,) in rows]


def _from_copy(source: Any, options: dict[str, Any]) -> _native.Dataset:
    """The copy lies where `datasets` keeps its own, and is named by the dataset's fingerprint."""
    import datasets
    import pyarrow as pa

    folder = Path(datasets.config.HF_DATASETS_CACHE) / "feedline" / source._fingerprint
    path = folder / "data.arrow"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        schema = source.features.arrow_schema
        with tempfile.NamedTemporaryFile(dir=folder) as unfinished:
            with pa.ipc.new_stream(unfinished.name, schema) as writer:
                for table in source.with_format("arrow").iter(1000):
                    writer.write_table(table.cast(schema))
            # Of several ranks the first wins, so that nobody's open file is replaced.
            with contextlib.suppress(FileExistsError):
                os.link(unfinished.name, path)
    return _native.open([str(path)], "arrow", options)

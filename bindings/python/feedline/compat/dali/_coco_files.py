"""DALI's folder of preprocessed COCO annotations.

Each .dat file is a uint32 count and then that many rows, but for the names, which are lines. A
ragged field has the rows of all images in one file, and files for where each image's rows start
and how many there are.
"""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from feedline import _native, readers
from feedline._combine import zip as zip_datasets
from feedline._dataset import Dataset
from feedline._errors import DataError, NotFoundError
from feedline._feature import Feature, native_schema
from feedline._recipe import Recipe


class _Ragged(NamedTuple):
    rows: str
    starts: str
    counts: str
    dtype: str
    row_shape: tuple[int, ...]
    index_dtype: str


_FIELDS = {
    "boxes": _Ragged("boxes", "offsets", "counts", "<f4", (4,), "<i4"),
    "labels": _Ragged("labels", "offsets", "counts", "<i4", (), "<i4"),
    "polygons": _Ragged("polygon_data", "polygon_offset", "polygons_count", "<i4", (3,), "<i8"),
    "vertices": _Ragged("vertices", "vertices_offset", "vertices_count", "<f4", (2,), "<i8"),
}


def _write(path: Path, contents: bytes) -> None:
    """Every rank saves the same files, so none may see another's half."""
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    draft.write_bytes(contents)
    draft.replace(path)


def save(images: Dataset, folder: Path) -> None:
    def write(name: str, rows: Any, dtype: str) -> None:
        array = np.asarray(rows).astype(dtype)
        # Boxes alone are counted by the number, and not by the row.
        count = array.size if name == "boxes" else len(array)
        _write(folder / f"{name}.dat", count.to_bytes(4, "little") + array.tobytes())

    folder.mkdir(parents=True, exist_ok=True)
    for field in _FIELDS.keys() & images.schema.keys():
        files, column = _FIELDS[field], images.column(field)
        counts = np.array([len(rows) for rows in column])
        write(files.rows, np.concatenate(column), files.dtype)
        write(files.starts, np.cumsum(counts) - counts, files.index_dtype)
        write(files.counts, counts, files.index_dtype)
    if "image_id" in images.schema:
        write("original_ids", images.column("image_id"), "<i4")
    names = (images._native.name(index) + "\n" for index in range(len(images)))
    _write(folder / "filenames.dat", os.fsencode("".join(names)))


def _contents(path: Path) -> bytes:
    if not path.is_file():
        raise NotFoundError(f"{path} is missing: save the annotations with the same outputs")
    return path.read_bytes()


def _read(folder: Path, name: str, dtype: str, row_shape: tuple[int, ...] = ()) -> NDArray[Any]:
    path = folder / f"{name}.dat"
    contents = _contents(path)
    row_bytes = np.dtype((dtype, row_shape)).itemsize
    size = int.from_bytes(contents[:4], "little") * (4 if name == "boxes" else row_bytes)
    if len(contents) != 4 + size or size % row_bytes != 0:
        raise DataError(f"{path}: its count does not fit its {len(contents)} bytes")
    return np.frombuffer(contents, dtype, offset=4).reshape(-1, *row_shape)


def _column(folder: Path, field: str, images: int) -> list[NDArray[Any]]:
    if field == "image_id":
        column = list(_read(folder, "original_ids", "<i4", (1,)))
    else:
        files = _FIELDS[field]
        rows = _read(folder, files.rows, files.dtype, files.row_shape)
        starts, counts = (_read(folder, name, files.index_dtype) for name in files[1:3])
        column = [rows[start : start + count] for start, count in zip(starts, counts, strict=False)]
        if list(map(len, column)) != counts.tolist() or (starts < 0).any():
            raise DataError(f"{folder}: {files.starts}.dat points outside {files.rows}.dat")
    if len(column) != images:
        raise DataError(f"{folder}: {len(column)} images have {field}, and {images} have names")
    return column


def load(folder: Path, file_root: Any, fields: list[str]) -> Dataset:
    """`fields` starts with "image"."""
    text = _contents(folder / "filenames.dat").decode("utf-8-sig", "surrogateescape")
    names = re.findall(r"[^\r\n]+", text)
    if not names:
        raise DataError(f"{folder}: filenames.dat names no image")
    files = readers.file(file_root=file_root, files=names, field="image", trust_paths=True)
    columns = [_column(folder, field, len(names)) for field in fields[1:]]
    schema = {
        field: Feature(
            column[0].dtype, [1] if field == "image_id" else [None, *column[0].shape[1:]]
        )
        for field, column in zip(fields[1:], columns, strict=True)
    }
    annotations = _native.dali_in_memory(native_schema(schema), columns, 0)
    return zip_datasets(files.select("image"), Dataset(annotations, Recipe("")), match="position")

"""The readers of files, arrays and containers."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from feedline import readers
from feedline._arguments import wrong_type
from feedline._feature import Feature
from feedline._open import Paths, _listed
from feedline.compat.dali._outputs import as_is, each, of_any_size, vector
from feedline.compat.dali._reader import Source, reader
from feedline.compat.dali.types import _dtype_name

_NAMES = ["file_root", "file_list", "files"]
_FILE_FILTERS = [
    *("*.jpg", "*.jpeg", "*.png", "*.bmp", "*.tif", "*.tiff", "*.pnm", "*.ppm", "*.pgm", "*.pbm"),
    *("*.jp2", "*.webp", "*.flac", "*.ogg", "*.wav"),
]
_REGION = [f"{kind}roi_{bound}" for kind in ("", "rel_") for bound in ("start", "end", "shape")]
# A Datum's label has 32 bits, so none is this.
_NO_LABEL = 2**40


@reader([*_NAMES, "labels", "dir_filters", "case_sensitive_filter"])
def file(file_filters: Any = None, **options: Any) -> Source:
    """Outputs: the file's bytes, and its label."""
    files = readers.file(
        field="image", file_filters=file_filters or _FILE_FILTERS, trust_paths=True, **options
    )
    return Source(files, [as_is("image"), vector("label")], is_list=True)


@reader(
    [*_NAMES, *_REGION, "roi_axes", "out_of_bounds_policy", "fill_value"],
    ignored=["cache_header_information", "register_buffers", "use_o_direct"],
    on_gpu=True,
)
def numpy(file_filter: str = "*.npy", **options: Any) -> Source:
    """Output: each file's array."""
    arrays = of_any_size(
        functools.partial(readers.numpy, file_filter=file_filter, trust_paths=True, **options)
    )
    return Source(arrays.select("array"), [as_is("array")], is_list=True)


@reader()
def caffe(path: Paths, image_available: bool = True, label_available: bool = True) -> Source:
    """Outputs: the image, encoded or HWC, and its label."""
    records = of_any_size(
        functools.partial(readers.caffe, path, image_available=image_available),
        label=Feature("int64", (), _NO_LABEL),
    )
    label = each("label", lambda value: np.array([] if value == _NO_LABEL else [value], np.int32))
    return Source(
        records, [as_is("image")] * bool(image_available) + [label] * bool(label_available)
    )


@reader(["image_available", "label_type", "num_labels", "additional_inputs", "bbox"])
def caffe2(path: Paths, **options: Any) -> Source:
    """Outputs: the image, its label, the additional inputs, and the box."""
    records = of_any_size(functools.partial(readers.caffe2, path, **options))
    return Source(
        records, [(vector if name == "label" else as_is)(name) for name in records.schema]
    )


@reader()
def mxnet(path: Paths, index_path: Paths | None = None) -> Source:
    """Outputs: the image's bytes, and its labels."""
    # DALI's one index for several files counts through all of them, and none is needed.
    is_per_file = len(_listed(index_path)) == len(_listed(path))
    records = readers.mxnet(
        path,
        index_path=index_path if is_per_file else None,
        features={"label": Feature("float32", [None])},
    )
    return Source(records.select("image", "label"), [as_is("image"), as_is("label")])


@reader(["index_path"], ignored=["use_o_direct"])
def tfrecord(path: Paths, features: Mapping[str, Feature], **options: Any) -> Source:
    """Output: a dict with the keys of `features`, which come from `dali.tfrecord`."""
    if not (
        isinstance(features, Mapping) and all(isinstance(f, Feature) for f in features.values())
    ):
        wrong_type("features", "a dict of fl.compat.dali.tfrecord's descriptions", features)
    records = readers.tfrecord(path, features=features, **options)
    return Source(records.select(*features), {name: as_is(name) for name in features})


@reader(["index_paths", "case_sensitive_extensions"])
def webdataset(
    paths: Paths,
    ext: str | list[str],
    missing_component_behavior: str = "",
    dtypes: Any = None,
    **options: Any,
) -> Source:
    """Outputs: a vector for each of `ext`."""
    types = _listed(dtypes) if dtypes is not None else ["uint8"] * len(_listed(ext))
    samples = readers.webdataset(
        paths,
        ext=ext,
        missing_component_behavior=str(missing_component_behavior).lower() or "empty",
        dtypes=[_dtype_name(dtype) for dtype in types],
        **options,
    )
    return Source(samples, [as_is(name) for name in samples.schema])

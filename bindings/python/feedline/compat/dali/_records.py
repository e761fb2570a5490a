"""The readers of files, arrays and containers."""

import functools
from collections.abc import Mapping
from typing import Any

from feedline import readers
from feedline._arguments import integer, wrong_type
from feedline._dataset import Dataset
from feedline._feature import Feature
from feedline._open import Paths, _listed
from feedline.compat.dali._enums import numpy_name
from feedline.compat.dali._outputs import as_is, has_nodes, label, list_labels, of_any_size
from feedline.compat.dali._reader import Output, Source, reader
from feedline.compat.dali.data_node import apply

_NAMES = ["file_root", "file_list", "files"]
_FILE_FILTERS = [
    *("*.jpg", "*.jpeg", "*.png", "*.bmp", "*.tif", "*.tiff", "*.pnm", "*.ppm", "*.pgm", "*.pbm"),
    *("*.jp2", "*.webp", "*.flac", "*.ogg", "*.wav"),
]
_REGION = [f"{kind}roi_{bound}" for kind in ("", "rel_") for bound in ("start", "end", "shape")]
# A Datum's label has 32 bits, so none is this.
_NO_LABEL = 2**40
_BOUNDS = ["out_of_bounds_policy", "fill_value"]
# Of Caffe2's label types, the one that stands for no label.
_UNLABELLED = 4


@reader([*_NAMES, "labels", "dir_filters", "case_sensitive_filter"])
def file(file_filters: Any = None, **options: Any) -> Source:
    """Outputs: the file's bytes, and its label."""
    list_labels(options)
    options |= {"field": "image", "file_filters": file_filters or _FILE_FILTERS}
    return Source(
        lambda: readers.file(trust_paths=True, **options).select("image", "label"),
        [as_is, label],
        is_list=True,
    )


def _region_of_each_sample(options: dict[str, Any]) -> Output:
    """Takes the region's keywords out of `options`."""
    keywords = {name.replace("roi_", ""): options.pop(name, None) for name in _REGION}
    keywords["axes"] = options.pop("roi_axes", [])
    keywords["fill_values"] = options.pop("fill_value", None)
    keywords["out_of_bounds_policy"] = options.pop("out_of_bounds_policy", None)
    return functools.partial(apply, "slice", **keywords)


@reader(
    [*_NAMES, *_REGION, "roi_axes", *_BOUNDS],
    tuning=["cache_header_information", "register_buffers", "use_o_direct"],
    per_sample=_REGION,
    on_gpu=True,
)
def numpy(file_filter: str = "*.npy", **options: Any) -> Source:
    """Output: each file's array."""
    output = _region_of_each_sample(options) if has_nodes(options, _REGION) else as_is

    def open_arrays(**device: str) -> Dataset:
        given: dict[str, Any] = {
            **options,
            **device,
            "file_filter": file_filter,
            "trust_paths": True,
        }
        return of_any_size(functools.partial(readers.numpy, **given)).select("array")

    return Source(open_arrays, [output], is_list=True)


@reader()
def caffe(path: Paths, image_available: bool = True, label_available: bool = True) -> Source:
    """Outputs: the image, encoded or HWC, and its label."""
    outputs: dict[str, Output] = {"image": as_is} if image_available else {}
    if label_available:
        outputs["label"] = functools.partial(apply, "_label", absent=_NO_LABEL)

    def open_records() -> Dataset:
        return of_any_size(
            functools.partial(readers.caffe, path, image_available=image_available),
            label=Feature("int64", (), _NO_LABEL),
        ).select(*outputs)

    return Source(open_records, list(outputs.values()))


@reader(["image_available", "label_type", "num_labels", "additional_inputs", "bbox"])
def caffe2(path: Paths, **options: Any) -> Source:
    """Outputs: the image, its label, the additional inputs, and the box."""
    others = integer("additional_inputs", options.get("additional_inputs", 0), 16)
    outputs: list[Output] = [as_is] * bool(options.get("image_available", True))
    outputs += [label] * (options.get("label_type") != _UNLABELLED)
    outputs += [as_is] * (others + bool(options.get("bbox")))
    return Source(lambda: of_any_size(functools.partial(readers.caffe2, path, **options)), outputs)


@reader()
def mxnet(path: Paths, index_path: Paths | None = None) -> Source:
    """Outputs: the image's bytes, and its labels."""
    # DALI's one index for several files counts through all of them, and none is needed.
    is_per_file = len(_listed(index_path)) == len(_listed(path))

    def open_records() -> Dataset:
        return readers.mxnet(
            path,
            index_path=index_path if is_per_file else None,
            features={"label": Feature("float32", [None])},
        ).select("image", "label")

    return Source(open_records, [as_is, as_is])


@reader(["index_path"], tuning=["use_o_direct"])
def tfrecord(path: Paths, features: Mapping[str, Feature], **options: Any) -> Source:
    """Output: a dict with the keys of `features`, which come from `dali.tfrecord`."""
    if not (
        isinstance(features, Mapping) and all(isinstance(f, Feature) for f in features.values())
    ):
        wrong_type("features", "a dict of fl.compat.dali.tfrecord's descriptions", features)
    return Source(
        lambda: readers.tfrecord(path, features=features, **options).select(*features),
        dict.fromkeys(features, as_is),
    )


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
    options["missing_component_behavior"] = str(missing_component_behavior).lower() or "empty"
    options["dtypes"] = list(map(numpy_name, types))
    return Source(
        lambda: readers.webdataset(paths, ext=ext, **options), [as_is] * len(_listed(ext))
    )

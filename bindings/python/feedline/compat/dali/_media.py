"""The readers of annotations, speech and clips."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from feedline._arguments import check_choice, integer, number
from feedline._dataset import Dataset
from feedline._errors import ArgumentError, OptionError
from feedline._open import OnePath, Paths, open
from feedline.compat.dali import _coco_files
from feedline.compat.dali._enums import name_of, numpy_name
from feedline.compat.dali._outputs import as_is, has_nodes, label, list_labels
from feedline.compat.dali._reader import Output, Source, reader
from feedline.compat.dali.data_node import DataNode, apply

_OBJECTS = ["ltrb", "ratio", "size_threshold", "include_iscrowd", "skip_empty"]
_OLD_NAMES = {
    "save_img_ids": "image_ids",
    "meta_files_path": "preprocessed_annotations",
    "dump_meta_files": "save_preprocessed_annotations",
    "dump_meta_files_path": "save_preprocessed_annotations_dir",
}


def _in_coordinates(polygons: DataNode) -> DataNode:
    """The old form counts coordinates, and not vertices."""
    return polygons * np.array([1, 2, 2], np.int32)


@reader(
    ["file_root", "images", "avoid_class_remapping", *_OBJECTS, *_OLD_NAMES, *_OLD_NAMES.values()]
)
def coco(
    annotations_file: OnePath | None = None,
    polygon_masks: bool = False,
    masks: bool = False,
    pixelwise_masks: bool = False,
    **options: Any,
) -> Source:
    """Outputs: image, boxes, labels; on request polygons and vertices or a mask, and the id."""
    has_ids, prepared, saves, folder = (
        options.pop(new, options.pop(old, None)) for old, new in _OLD_NAMES.items()
    )
    outputs: dict[str, Output] = {"image": as_is, "boxes": as_is, "labels": label}
    if polygon_masks or masks:
        outputs |= {"polygons": as_is if polygon_masks else _in_coordinates, "vertices": as_is}
    if pixelwise_masks:
        if len(outputs) > 3 or prepared or saves:
            raise OptionError("pixelwise_masks excludes polygons and preprocessed annotations")
        outputs["mask"] = functools.partial(apply, "reshape", src_dims=[0, 1, -1], layout="HWC")
    if has_ids:
        outputs["image_id"] = label
    if bool(annotations_file) == bool(prepared):
        raise ArgumentError("readers.coco needs annotations_file or preprocessed_annotations")
    if saves and not folder:
        raise ArgumentError("readers.coco needs save_preprocessed_annotations_dir")
    if prepared and (fixed := options.keys() - {"file_root"}):
        raise OptionError(f"preprocessed_annotations were made with their own {min(fixed)}")

    def open_images() -> Dataset:
        if prepared:
            return _coco_files.load(Path(prepared), options.get("file_root"), list(outputs))
        images = open(
            annotations_file,
            "coco",
            polygon_masks="polygons" in outputs,
            pixelwise_masks="mask" in outputs,
            sort_categories=False,
            trust_paths=True,
            **options,
        ).select(*outputs)
        if "image_id" in outputs and images.schema["image_id"].dtype == "str":
            raise OptionError("image_ids needs ids that are integers, and this file's are strings")
        if saves:
            _coco_files.save(images, Path(folder))
        return images

    return Source(open_images, list(outputs.values()), is_list=True)


@reader(["quality", "downmix", "min_duration", "max_duration"], tuning=["normalize_text"])
def nemo_asr(
    manifest_filepaths: Paths,
    sample_rate: float = -1,
    dtype: Any = "float32",
    read_sample_rate: bool = True,
    read_text: bool = True,
    read_idxs: bool = False,
    **options: Any,
) -> Source:
    """Outputs: the audio; and as chosen its rate, its text as bytes, and its number."""
    outputs: dict[str, Output] = {"audio": as_is}
    if read_sample_rate:
        outputs["sample_rate"] = functools.partial(apply, "cast", dtype="float32")
    if read_text:
        outputs["text"] = functools.partial(apply, "_text_bytes")
    if read_idxs:
        outputs["idx"] = functools.partial(apply, "reshape", shape=[1])
    options["sample_rate"] = sample_rate if number("sample_rate", sample_rate) > 0 else None
    options |= {"dtype": numpy_name(dtype), "read_idxs": True, "default_text": ""}
    return Source(
        lambda: open(manifest_filepaths, "nemo_asr", trust_paths=True, **options).select(*outputs),
        list(outputs.values()),
        is_list=True,
    )


@reader(["stride"])
def sequence(
    file_root: OnePath, sequence_length: int, step: int = 1, image_type: Any = "RGB", **options: Any
) -> Source:
    """Output: a clip from a folder of frames, as (frames, height, width, channels)."""
    options |= {"file_root": file_root, "sequence_length": sequence_length, "step": step}
    options |= {"image_type": name_of(image_type), "streams": "folders", "short": "skip"}
    return Source(
        lambda: open(None, "sequence", **options).select("frames"),
        [as_is],
        is_list=True,
        layout="FHWC",
    )


def _videos(format: str, options: dict[str, Any], frames: Output = as_is) -> Source:
    list_labels(options)
    sources = [name for name in ("filenames", "file_root", "file_list") if options.get(name)]
    if len(sources) != 1:
        raise OptionError("give exactly one of filenames, file_root and file_list")
    if options.pop("channels", 3) != 3:
        raise OptionError("channels must be 3")
    numbering = options.pop("enable_frame_num", False)
    if not isinstance(numbering, str):
        numbering = "scalar" if numbering else "none"
    check_choice("enable_frame_num", numbering, ["none", "scalar", "sequence"])

    outputs = {"frames": frames}
    if sources != ["filenames"] or "labels" in options:
        outputs["label"] = label
    if numbering != "none":
        count = 1 if numbering == "scalar" else None
        outputs["frame_numbers"] = lambda numbers: label(numbers[:count])
    if options.pop("enable_timestamps", False):
        outputs["timestamps"] = as_is

    if sources != ["filenames"]:
        options.pop("filenames", None)
    if sources == ["file_list"]:
        options["file_root"] = Path.cwd()
    if integer("step", options.get("step", -1)) < 0:
        options["step"] = None
    options["short"] = "pad" if options.get("pad_sequences") else "skip"
    options["dtype"] = numpy_name(options.get("dtype", "uint8"))
    for name in {"image_type", "interp_type", "min_filter", "mag_filter"} & options.keys():
        options[name] = name_of(options[name])

    def open_clips(**device: Any) -> Dataset:
        return open(None, format, trust_paths=True, **options, **device).select(*outputs)

    return Source(open_clips, list(outputs.values()), is_list=True, layout="FHWC")


_VIDEO = [
    *("filenames", "file_root", "file_list", "labels", "stride", "step", "pad_sequences"),
    *("file_list_frame_num", "file_list_include_preceding_frame"),
    *("enable_frame_num", "enable_timestamps", "image_type", "dtype", "normalized", "channels"),
]
_DECODER = ["skip_vfr_check", "additional_decode_surfaces"]
_SIZES = [
    *("size", "resize_x", "resize_y", "resize_shorter", "resize_longer", "roi_start", "roi_end"),
]
_RESIZE = [
    *(*_SIZES, "mode", "max_size", "roi_relative", "subpixel_scale"),
    *("interp_type", "min_filter", "mag_filter", "antialias"),
]


@reader(_VIDEO, tuning=_DECODER, on_gpu=True)
def video(sequence_length: int, **options: Any) -> Source:
    """Outputs: a clip; its label, if the videos have any; on request frame numbers and times."""
    return _videos("video", options | {"sequence_length": sequence_length})


@reader(
    [*_VIDEO, *_RESIZE],
    tuning=[*_DECODER, "minibatch_size", "temp_buffer_hint"],
    per_sample=_SIZES,
    on_gpu=True,
)
def video_resize(sequence_length: int, resize_z: float = 0, **options: Any) -> Source:
    """The outputs of `video`, with the clip resized. A clip has no depth for `resize_z`."""
    options["sequence_length"] = sequence_length
    if not has_nodes(options, _SIZES):
        return _videos("video_resize", {"subpixel_scale": True} | options)
    keywords = {name: options.pop(name, None) for name in _RESIZE}
    return _videos("video", options, functools.partial(apply, "resize", **keywords))

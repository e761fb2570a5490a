"""The readers of annotations, speech and clips."""

from pathlib import Path
from typing import Any

import numpy as np

from feedline._arguments import check_choice, integer, number
from feedline._errors import OptionError
from feedline._open import OnePath, Paths, open
from feedline.compat.dali._outputs import as_is, each, narrowed, vector
from feedline.compat.dali._reader import Source, reader
from feedline.compat.dali.types import FLOAT, RGB, UINT8, _dtype_name, _name

_OBJECTS = ["ltrb", "ratio", "size_threshold", "include_iscrowd", "skip_empty"]
# DALI's cache of the parsed annotations, by its new and old names. Feedline keeps its own.
_CACHE = [
    "preprocessed_annotations",
    "save_preprocessed_annotations",
    "save_preprocessed_annotations_dir",
    "meta_files_path",
    "dump_meta_files",
    "dump_meta_files_path",
]


@reader(["file_root", "images", "avoid_class_remapping", *_OBJECTS], ignored=_CACHE)
def coco(
    annotations_file: OnePath,
    polygon_masks: bool = False,
    masks: bool = False,
    pixelwise_masks: bool = False,
    image_ids: bool = False,
    save_img_ids: bool = False,
    **options: Any,
) -> Source:
    """Outputs: image, boxes, labels; on request polygons and vertices or a mask, and the id."""
    outputs = {"image": as_is("image"), "boxes": as_is("boxes"), "labels": vector("labels")}
    if polygon_masks or masks:
        if pixelwise_masks:
            raise OptionError("pixelwise_masks excludes polygon_masks and masks")
        # The old form counts coordinates, and not vertices.
        scale = np.array([1, 1, 1] if polygon_masks else [1, 2, 2], np.int32)
        outputs["polygons"] = each("polygons", lambda rows: rows * scale)
        outputs["vertices"] = as_is("vertices")
    if pixelwise_masks:
        outputs["mask"] = each("mask", lambda mask: mask[..., None])
    if image_ids or save_img_ids:
        outputs["image_id"] = vector("image_id")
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
    return Source(images, list(outputs.values()), is_list=True)


@reader(["quality", "downmix", "min_duration", "max_duration"], ignored=["normalize_text"])
def nemo_asr(
    manifest_filepaths: Paths,
    sample_rate: float = -1,
    dtype: Any = FLOAT,
    read_sample_rate: bool = True,
    read_text: bool = True,
    read_idxs: bool = False,
    **options: Any,
) -> Source:
    """Outputs: the audio; and as chosen its rate, its text as bytes, and its number."""
    outputs = {"audio": as_is("audio")}
    if read_sample_rate:
        outputs["sample_rate"] = lambda batch: batch["sample_rate"].astype(np.float32)
    if read_text:
        outputs["text"] = each("text", lambda text: np.array(bytearray(text.encode()), np.uint8))
    if read_idxs:
        outputs["idx"] = lambda batch: batch["idx"][:, None]
    utterances = open(
        manifest_filepaths,
        "nemo_asr",
        sample_rate=sample_rate if number("sample_rate", sample_rate) > 0 else None,
        dtype=_dtype_name(dtype),
        read_idxs=True,
        default_text="",
        trust_paths=True,
        **options,
    )
    return Source(utterances.select(*outputs), list(outputs.values()), is_list=True)


@reader(["stride"])
def sequence(
    file_root: OnePath, sequence_length: int, step: int = 1, image_type: Any = RGB, **options: Any
) -> Source:
    """Output: a clip from a folder of frames, as (frames, height, width, channels)."""
    options |= {"sequence_length": sequence_length, "step": step, "image_type": _name(image_type)}
    clips = open(None, "sequence", file_root=file_root, streams="folders", short="skip", **options)
    return Source(clips.select("frames"), [as_is("frames")], is_list=True)


def _videos(format: str, sequence_length: int, options: dict[str, Any]) -> Source:
    sources = [name for name in ("filenames", "file_root", "file_list") if options.get(name)]
    if len(sources) != 1:
        raise OptionError("give exactly one of filenames, file_root and file_list")
    if options.pop("channels", 3) != 3:
        raise OptionError("channels must be 3")
    numbering = options.pop("enable_frame_num", False)
    if not isinstance(numbering, str):
        numbering = "scalar" if numbering else "none"
    check_choice("enable_frame_num", numbering, ["none", "scalar", "sequence"])

    outputs = {"frames": as_is("frames")}
    if sources != ["filenames"] or "labels" in options:
        outputs["label"] = vector("label")
    if numbering != "none":
        count = 1 if numbering == "scalar" else None
        outputs["frame_numbers"] = lambda batch: narrowed(batch["frame_numbers"][:, :count])
    if options.pop("enable_timestamps", False):
        outputs["timestamps"] = as_is("timestamps")

    if sources != ["filenames"]:
        options.pop("filenames", None)
    if sources == ["file_list"]:
        options["file_root"] = Path.cwd()
    if integer("step", options.get("step", -1)) < 0:
        options["step"] = None
    options["short"] = "pad" if options.get("pad_sequences") else "skip"
    options["dtype"] = _dtype_name(options.get("dtype", UINT8))
    for name in {"image_type", "interp_type", "min_filter", "mag_filter"} & options.keys():
        options[name] = _name(options[name])
    clips = open(None, format, sequence_length=sequence_length, trust_paths=True, **options)
    return Source(clips.select(*outputs), list(outputs.values()), is_list=True)


_VIDEO = [
    *("filenames", "file_root", "file_list", "labels", "stride", "step", "pad_sequences"),
    *("file_list_frame_num", "file_list_include_preceding_frame"),
    *("enable_frame_num", "enable_timestamps", "image_type", "dtype", "normalized", "channels"),
]
_DECODER = ["skip_vfr_check", "additional_decode_surfaces"]
_RESIZE = [
    *("size", "resize_x", "resize_y", "resize_shorter", "resize_longer", "mode", "max_size"),
    *("roi_start", "roi_end", "roi_relative"),
    *("interp_type", "min_filter", "mag_filter", "antialias"),
]


@reader(_VIDEO, on_gpu=True, ignored=_DECODER)
def video(sequence_length: int, **options: Any) -> Source:
    """Outputs: a clip; its label, if the videos have any; on request frame numbers and times."""
    return _videos("video", sequence_length, options)


@reader(
    [*_VIDEO, *_RESIZE],
    on_gpu=True,
    ignored=[*_DECODER, "minibatch_size", "temp_buffer_hint", "resize_z", "subpixel_scale"],
)
def video_resize(sequence_length: int, **options: Any) -> Source:
    """The outputs of `video`, with the clip resized."""
    return _videos("video_resize", sequence_length, options)

"""Pickles of version 1 hold only the arguments that were given. This adds the defaults they had."""

from typing import Any

from feedline import _native
from feedline._errors import DataError, OptionError

_Options = dict[str, Any]
_Call = tuple[tuple[Any, ...], _Options]


def _globs(extensions: str) -> list[str]:
    return [f"*.{extension}" for extension in extensions.split()]


_IMAGES = _globs("jpg jpeg png bmp tif tiff pnm ppm pgm pbm jp2 webp gif jfif j2k")
_VIDEOS = _globs("mp4 m4v mov mkv webm avi mpg mpeg ts mts m2ts flv wmv ogv 3gp mxf y4m ivf")
_VIDEOS += _globs("h264 h265 hevc")
_READERS: dict[str, _Options] = {
    "coco": {"sort_categories": False},
    "csv": {"dtype": "float32"},
    "file": {"field": "image", "file_filters": _IMAGES + _globs("flac ogg wav")},
    "fixed_length": {"encoding": "NONE"},
    "nemo_asr": {"default_text": ""},
    "sequence": {"file_filters": _IMAGES},
    "video": {"file_filters": _VIDEOS},
    "video_resize": {"file_filters": _VIDEOS},
}
_DECODE_ARGUMENTS = ("mode", "orient", "exact", "allow_truncated", "shape", "device")
_MAP = {"boxes": False, "masks": False, "keypoints": False, "flip_pairs": []}


def from_version_1(name: str, args: tuple[Any, ...], kwargs: _Options) -> _Call:
    if name == "open":
        given = {option: value for option, value in kwargs.items() if value is not None}
        paths, format, given = _without_splits(args[0], args[1], given)
        return (paths, format), _reader_defaults(paths, format, given) | given
    if name == "image.decode":
        given = dict(zip(_DECODE_ARGUMENTS, args, strict=False)) | kwargs
        full_range = {} if given.get("mode") == "unchanged" else {"max_value": 65535}
        return (), {"page": 0} | full_range | given | {"orient": bool(given.get("orient"))}
    if name == "Dataset.map" and isinstance(args[1], str):
        return args, _MAP | kwargs
    if name == "Dataset._part_of_split":
        return args, {"group": False}
    return args, kwargs


def _detected(paths: list[str], options: _Options) -> str | None:
    try:
        return _native.detect_format(paths, options)
    except (DataError, OptionError):
        return None


def _without_splits(
    paths: list[str], format: str | None, options: _Options
) -> tuple[list[str], str, _Options]:
    """Any folder was read as a whole, also one of splits or of images beside their labels."""
    detected = _detected(paths, options)
    contents = [f"{path}/*" for path in paths]
    inner = None if detected or len(paths) != 1 else _detected(contents, options)
    format = format or detected or inner or "file"
    if inner is None or format == "file":
        return paths, format, options
    if format in ("sequence", "video", "video_resize"):
        return [], format, options | {"file_root": paths[0]}
    return contents, format, options


def _reader_defaults(paths: list[str], format: str, given: _Options) -> _Options:
    known = {name for name, *_ in _native.formats()[format][1]}
    defaults = dict(_READERS.get(format, {}))
    if "trust_paths" in known:
        defaults["trust_paths"] = True
    if "short" in known and given.get("clips", "all") == "all" and not given.get("pad_sequences"):
        defaults["short"] = "skip"
    if format == "fixed_length":
        defaults["hop_bytes"] = given.get("record_bytes")
    if format == "libsvm" and "zero_based" not in given:
        defaults["zero_based"] = _has_column_zero(paths, given)
    return defaults


def _has_column_zero(paths: list[str], options: _Options) -> bool:
    try:
        _native.open(paths, "libsvm", options)
    except DataError as error:
        return "zero_based=True" in str(error)
    return False

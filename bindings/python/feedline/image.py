"""Image ops for `Dataset.map`, with torchvision's arguments and defaults.

Pixels are uint8 HWC until `normalize`. On a clip (THWC) an op draws once for all frames. Decoding,
crops, a resize, flips and `normalize` are fused, so only the part of a JPEG that shows is decoded.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from feedline import _native
from feedline._arguments import integer, number, optional_integer, text, wrong_type
from feedline._errors import OptionError
from feedline._feature import dtype_name
from feedline._op import op

__all__ = [
    "center_crop",
    "color_jitter",
    "decode",
    "gaussian_blur",
    "normalize",
    "pad",
    "rand_augment",
    "random_crop",
    "random_erasing",
    "random_flip",
    "random_grayscale",
    "random_resize",
    "random_resized_crop",
    "resize",
    "solarize",
]

_Ints = int | Sequence[int]
_Floats = float | Sequence[float]
_Interpolation = Literal["nearest", "bilinear", "bicubic"]
_PaddingMode = Literal["constant", "edge", "reflect", "symmetric"]


def _items(value: Any) -> list[Any]:
    return list(value) if np.ndim(value) > 0 else [value]


def _ints(name: str, value: Any, count: int) -> list[int]:
    """`count` integers, from that many or from fewer that repeat."""
    items = [integer(name, item, bits=32) for item in _items(value)]
    if not items or count % len(items) != 0:
        wrong_type(name, "one or two integers" if count == 2 else "1, 2 or 4 integers", value)
    return items * (count // len(items))


def _floats(name: str, value: Any) -> list[float]:
    return [number(name, item) for item in _items(value)]


def _range(name: str, value: Any) -> list[float]:
    items = _floats(name, value)
    if len(items) not in (1, 2):
        wrong_type(name, "(low, high)", value)
    return [items[0], items[-1]]


def _jitter(name: str, value: Any, center: float) -> list[float]:
    if np.ndim(value) > 0:
        return _range(name, value)
    amount = number(name, value or 0)
    if amount < 0:
        raise OptionError(f"{name} must not be negative, got {amount}")
    return [max(center - amount, 0) if center else -amount, center + amount]


def _filter(interpolation: Any) -> str:
    """torchvision's InterpolationMode works too."""
    return text("interpolation", getattr(interpolation, "value", interpolation))


@op
def decode(
    mode: Literal["rgb", "gray", "unchanged"] = "rgb",
    orient: bool | None = None,
    exact: bool = False,
    allow_truncated: bool = False,
    shape: tuple[int, int] | None = None,
    device: str = "cpu",
    *,
    max_value: int | None = None,
    page: int | None = None,
) -> _native.Op:
    """Decodes JPEG, PNG, WebP, TIFF, JPEG 2000, GIF, BMP or PNM. A list of them gives a clip.

    Args:
        mode: "rgb" and "gray" give uint8. "unchanged" keeps 16 bits, alpha and palette indices.
        orient: A photo is turned upright by its EXIF orientation, unless this is False.
        exact: Never decode a large JPEG at a reduced size on the way to a resize.
        allow_truncated: Decode what there is of a JPEG or PNG that was cut short.
        shape: Every image's (height, width), so that batches are stacked.
        device: "cuda" or "cuda:N" gives pixels there, and shares a loader's JPEGs with nvJPEG.
        max_value: The value that is white in 16-bit images, such as 4095. By default it is what a
            file states, or 65535; but images that state nothing and look like 12 bits are refused.
        page: Of a TIFF, from 0. Without it, a file of several full pages is refused.
    """
    size = None if shape is None else _ints("shape", shape, 2)
    turns = None if orient is None else bool(orient)
    white = optional_integer("max_value", max_value, bits=32)
    page = optional_integer("page", page, bits=32)
    return _native.decode(
        text("mode", mode),
        turns,
        bool(exact),
        bool(allow_truncated),
        size,
        str(device),
        white,
        page,
    )


@op
def resize(
    size: _Ints,
    interpolation: _Interpolation = "bilinear",
    max_size: int | None = None,
    antialias: bool = True,
) -> _native.Op:
    """Resizes to (height, width), or the shorter side to `size` and the longer up to `max_size`."""
    pair = _ints("size", size, 2)
    exact, shorter = (pair, None) if np.size(size) == 2 else (None, pair[0])
    longest = optional_integer("max_size", max_size, bits=32)
    return _native.resize(exact, shorter, longest, _filter(interpolation), bool(antialias))


@op
def random_resize(
    min_size: int, max_size: int, interpolation: _Interpolation = "bilinear", antialias: bool = True
) -> _native.Op:
    """Resizes the shorter side to a length drawn from [min_size, max_size)."""
    low, high = integer("min_size", min_size, bits=32), integer("max_size", max_size, bits=32)
    return _native.random_resize(low, high, _filter(interpolation), bool(antialias))


@op
def center_crop(size: _Ints) -> _native.Op:
    """Cuts out the middle. An image that is too small is padded with zeros."""
    return _native.center_crop(_ints("size", size, 2))


@op
def random_crop(
    size: _Ints,
    padding: _Ints | None = None,
    pad_if_needed: bool = False,
    fill: _Floats = 0,
    padding_mode: _PaddingMode = "constant",
) -> _native.Op:
    """Cuts out `size` at a random place, after padding as `pad` does."""
    return _native.random_crop(
        _ints("size", size, 2),
        _ints("padding", 0 if padding is None else padding, 4),
        bool(pad_if_needed),
        _floats("fill", fill),
        text("padding_mode", padding_mode),
    )


@op
def random_resized_crop(
    size: _Ints,
    scale: tuple[float, float] = (0.08, 1.0),
    ratio: tuple[float, float] = (3 / 4, 4 / 3),
    interpolation: _Interpolation = "bilinear",
    antialias: bool = True,
) -> _native.Op:
    """Cuts out a random share `scale` of the area, of aspect `ratio`, and resizes it to `size`."""
    return _native.random_resized_crop(
        _ints("size", size, 2),
        _range("scale", scale),
        _range("ratio", ratio),
        _filter(interpolation),
        bool(antialias),
    )


@op
def random_flip(p: float = 0.5, vertical: bool = False) -> _native.Op:
    """Mirrors left to right, or top to bottom, with probability `p`."""
    return _native.random_flip(number("p", p), bool(vertical))


@op
def pad(padding: _Ints, fill: _Floats = 0, padding_mode: _PaddingMode = "constant") -> _native.Op:
    """Adds a border: one width, (left and right, top and bottom) or (left, top, right, bottom)."""
    sides = _ints("padding", padding, 4)
    return _native.pad(sides, _floats("fill", fill), text("padding_mode", padding_mode))


@op
def color_jitter(
    brightness: _Floats | None = 0,
    contrast: _Floats | None = 0,
    saturation: _Floats | None = 0,
    hue: _Floats | None = 0,
) -> _native.Op:
    """Changes the four in a random order. Each is (low, high), or how far to go either way."""
    return _native.color_jitter(
        _jitter("brightness", brightness, 1),
        _jitter("contrast", contrast, 1),
        _jitter("saturation", saturation, 1),
        _jitter("hue", hue, 0),
    )


@op
def random_grayscale(p: float = 0.1) -> _native.Op:
    """Takes the colour out with probability `p`, and keeps the channels."""
    return _native.random_grayscale(number("p", p))


@op
def gaussian_blur(kernel_size: _Ints, sigma: _Floats = (0.1, 2.0)) -> _native.Op:
    """Blurs with a `sigma` drawn from (low, high). A pair of sizes is (width, height)."""
    return _native.gaussian_blur(_ints("kernel_size", kernel_size, 2)[::-1], _range("sigma", sigma))


@op
def solarize(threshold: float = 128, p: float = 1.0) -> _native.Op:
    """Inverts the levels from `threshold` up, with probability `p`."""
    return _native.solarize(number("threshold", threshold), number("p", p))


@op
def rand_augment(
    num_ops: int = 2,
    magnitude: int = 9,
    num_magnitude_bins: int = 31,
    interpolation: _Interpolation = "nearest",
    fill: _Floats | None = None,
) -> _native.Op:
    """Applies `num_ops` changes, each drawn from RandAugment's fourteen."""
    return _native.rand_augment(
        integer("num_ops", num_ops, bits=16),
        integer("magnitude", magnitude, bits=32),
        integer("num_magnitude_bins", num_magnitude_bins, bits=32),
        _filter(interpolation),
        _floats("fill", 0 if fill is None else fill),
    )


@op
def random_erasing(
    p: float = 0.5,
    scale: tuple[float, float] = (0.02, 0.33),
    ratio: tuple[float, float] = (0.3, 3.3),
    value: _Floats | Literal["random"] = 0,
) -> _native.Op:
    """Covers a random rectangle with `value`, with probability `p`. It may follow `normalize`.

    "random" is noise: standard normal in floats, and uniform in integers.
    """
    levels = [] if isinstance(value, str) and value == "random" else _floats("value", value)
    return _native.random_erasing(
        number("p", p), _range("scale", scale), _range("ratio", ratio), levels
    )


@op
def normalize(
    mean: _Floats = 0.0,
    std: _Floats = 1.0,
    dtype: Any = "float32",
    layout: Literal["CHW", "HWC", "TCHW", "CTHW", "THWC"] = "CHW",
) -> _native.Op:
    """Computes (pixel / 255 - mean) / std, as float32, float16 or bfloat16.

    16-bit pixels are divided by 65535, and others by 1. On a clip, "CHW" means "TCHW".
    """
    return _native.normalize(
        _floats("mean", mean), _floats("std", std), dtype_name(dtype), text("layout", layout)
    )

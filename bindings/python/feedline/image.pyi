# tools/op_stubs.py writes this file from the ops' option tables.

from collections.abc import Sequence
from typing import Any, Literal

from feedline._op import Op

__all__ = [
    "auto_augment",
    "center_crop",
    "color_jitter",
    "decode",
    "gaussian_blur",
    "letterbox",
    "normalize",
    "pad",
    "rand_augment",
    "random_affine",
    "random_crop",
    "random_erasing",
    "random_flip",
    "random_grayscale",
    "random_iou_crop",
    "random_perspective",
    "random_resize",
    "random_resized_crop",
    "random_rotation",
    "random_zoom_out",
    "resize",
    "solarize",
    "trivial_augment_wide",
]

def decode(
    mode: Literal["rgb", "gray", "unchanged"] = "rgb",
    orient: bool | None = None,
    exact: bool = False,
    allow_truncated: bool = False,
    shape: int | Sequence[int] | None = None,
    device: str = "cpu",
    *,
    max_value: int | None = None,
    page: int | None = None,
) -> Op:
    """Decodes JPEG, PNG, WebP, TIFF, JPEG 2000, GIF, BMP or PNM. A list of them gives a clip.

    Args:
        mode: "rgb" and "gray" give uint8. "unchanged" keeps 16 bits, alpha and palette indices.
        orient: A photo is turned upright by its EXIF orientation, unless this is False.
        exact: Never decodes a large JPEG at a reduced size on the way to a resize.
        allow_truncated: Decodes what there is of a JPEG or PNG that was cut short.
        shape: Every image's (height, width), so that batches are stacked.
        device: "cuda" or "cuda:N" gives pixels on that GPU, and lets nvJPEG decode some of a
            loader's JPEGs.
        max_value: The value that is white in 16-bit images, such as 4095. By default it is what a
            file states, or 65535; but images that state nothing and look like 12 bits are refused.
        page: The page of a TIFF, from 0. Without it, a file of several full pages is refused.
    """

def resize(
    size: int | Sequence[int],
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    | Sequence[Literal["nearest", "bilinear", "bicubic", "lanczos"]] = "bilinear",
    max_size: int | None = None,
    antialias: bool = True,
) -> Op:
    """Resizes to a fixed size, or so that the shorter side has a fixed length.

    Args:
        size: The result's (height, width), or one integer for its shorter side.
        interpolation: How a pixel is computed from those around it. From a list, one is drawn. Only
            resizes take "lanczos".
        max_size: A limit on the longer side, if `size` is the shorter side.
        antialias: Averages all the pixels that a smaller image's pixel covers, as Pillow does.
            False gives torch's result without antialiasing.
    """

def random_resize(
    min_size: int,
    max_size: int,
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    | Sequence[Literal["nearest", "bilinear", "bicubic", "lanczos"]] = "bilinear",
    antialias: bool = True,
) -> Op:
    """Resizes the shorter side to a random length.

    Args:
        min_size: The least length.
        max_size: One more than the greatest length.
        interpolation: How a pixel is computed from those around it. From a list, one is drawn. Only
            resizes take "lanczos".
        antialias: Averages all the pixels that a smaller image's pixel covers, as Pillow does.
            False gives torch's result without antialiasing.
    """

def center_crop(
    size: int | Sequence[int],
) -> Op:
    """Cuts out the middle. An image that is too small is padded with zeros.

    Args:
        size: The result's (height, width), or the side of a square.
    """

def random_crop(
    size: int | Sequence[int],
    padding: int | Sequence[int] | None = None,
    pad_if_needed: bool = False,
    fill: float | Sequence[float] = 0,
    padding_mode: Literal["constant", "edge", "reflect", "symmetric"] = "constant",
) -> Op:
    """Cuts out a rectangle of a fixed size at a random place.

    Args:
        size: The result's (height, width), or the side of a square.
        padding: A border to add first: one width, (left and right, top and bottom) or (left, top,
            right, bottom).
        pad_if_needed: Pads an image that is smaller than `size`, which otherwise is a data error.
        fill: The value of new pixels: one for all channels, or one for each.
        padding_mode: "constant" uses `fill`, and "edge" repeats the outermost pixels. "reflect"
            mirrors the image without those, and "symmetric" with them.
    """

def random_resized_crop(
    size: int | Sequence[int],
    scale: float | Sequence[float] = (0.08, 1.0),
    ratio: float | Sequence[float] = (0.75, 1.3333333333333333),
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    | Sequence[Literal["nearest", "bilinear", "bicubic", "lanczos"]] = "bilinear",
    antialias: bool = True,
) -> Op:
    """Cuts out a rectangle of random area and shape, and resizes it.

    Args:
        size: The result's (height, width), or the side of a square.
        scale: The least and greatest share of the image's area.
        ratio: The least and greatest ratio of width to height.
        interpolation: How a pixel is computed from those around it. From a list, one is drawn. Only
            resizes take "lanczos".
        antialias: Averages all the pixels that a smaller image's pixel covers, as Pillow does.
            False gives torch's result without antialiasing.
    """

def random_flip(
    p: float = 0.5,
    vertical: bool = False,
) -> Op:
    """Mirrors the image at random.

    Args:
        p: The probability that it is applied to a sample.
        vertical: Mirrors top to bottom instead of left to right.
    """

def pad(
    padding: int | Sequence[int],
    fill: float | Sequence[float] = 0,
    padding_mode: Literal["constant", "edge", "reflect", "symmetric"] = "constant",
) -> Op:
    """Adds a border.

    Args:
        padding: The border: one width, (left and right, top and bottom) or (left, top, right,
            bottom). A negative side is cut off.
        fill: The value of new pixels: one for all channels, or one for each.
        padding_mode: "constant" uses `fill`, and "edge" repeats the outermost pixels. "reflect"
            mirrors the image without those, and "symmetric" with them.
    """

def letterbox(
    size: int | Sequence[int],
    fill: float | Sequence[float] = 114,
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    | Sequence[Literal["nearest", "bilinear", "bicubic", "lanczos"]] = "bilinear",
    antialias: bool = True,
) -> Op:
    """Scales the image to fit in a size, and pads it evenly, as YOLO does.

    Args:
        size: The result's (height, width), or the side of a square.
        fill: The value of new pixels: one for all channels, or one for each.
        interpolation: How a pixel is computed from those around it. From a list, one is drawn. Only
            resizes take "lanczos".
        antialias: Averages all the pixels that a smaller image's pixel covers, as Pillow does.
            False gives torch's result without antialiasing.
    """

def random_zoom_out(
    fill: float | Sequence[float] = 0,
    side_range: float | Sequence[float] = (1.0, 4.0),
    p: float = 0.5,
) -> Op:
    """Puts the image at a random place on a larger one.

    Args:
        fill: The value of new pixels: one for all channels, or one for each.
        side_range: The least and greatest factor by which the sides grow.
        p: The probability that it is applied to a sample.
    """

def random_iou_crop(
    min_scale: float = 0.3,
    max_scale: float = 1.0,
    min_aspect_ratio: float = 0.5,
    max_aspect_ratio: float = 2.0,
    sampler_options: float | Sequence[float] | None = None,
    trials: int = 40,
) -> Op:
    """Cuts out a random rectangle that overlaps one of the boxes, as SSD does.

    An object whose centre lies outside it leaves.

    Args:
        min_scale: Each side's least share of the image's.
        max_scale: Its greatest share.
        min_aspect_ratio: The least ratio of width to height.
        max_aspect_ratio: The greatest.
        sampler_options: Overlaps (intersection over union), of which one is drawn for a box to
            reach. 1 leaves the image whole. By default 0, 0.1, 0.3, 0.5, 0.7, 0.9 and 1.
        trials: The crops that are tried for each overlap.
    """

def random_affine(
    degrees: float | Sequence[float],
    translate: float | Sequence[float] | None = None,
    scale: float | Sequence[float] | None = None,
    shear: float | Sequence[float] | None = None,
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    | Sequence[Literal["nearest", "bilinear", "bicubic", "lanczos"]] = "nearest",
    fill: float | Sequence[float] = 0,
    center: float | Sequence[float] | None = None,
) -> Op:
    """Turns, shifts, scales and shears by random amounts. The size stays.

    Args:
        degrees: The least and greatest clockwise angle, or one bound for both ways.
        translate: The greatest shifts across and down, as fractions of the sides.
        scale: The least and greatest factor.
        shear: In degrees: a bound along x, a range along x, or ranges along x and y.
        interpolation: How a pixel is computed from those around it. From a list, one is drawn. Only
            resizes take "lanczos".
        fill: The value of new pixels: one for all channels, or one for each.
        center: The (x, y) of the point that stays. By default, the centre.
    """

def random_rotation(
    degrees: float | Sequence[float],
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    | Sequence[Literal["nearest", "bilinear", "bicubic", "lanczos"]] = "nearest",
    expand: bool = False,
    center: float | Sequence[float] | None = None,
    fill: float | Sequence[float] = 0,
) -> Op:
    """Turns by a random angle.

    Args:
        degrees: The least and greatest counter-clockwise angle, or one bound for both ways.
        interpolation: How a pixel is computed from those around it. From a list, one is drawn. Only
            resizes take "lanczos".
        expand: Makes the result large enough for the whole image.
        center: The (x, y) of the point that stays. By default, the centre.
        fill: The value of new pixels: one for all channels, or one for each.
    """

def random_perspective(
    distortion_scale: float = 0.5,
    p: float = 0.5,
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    | Sequence[Literal["nearest", "bilinear", "bicubic", "lanczos"]] = "bilinear",
    fill: float | Sequence[float] = 0,
) -> Op:
    """Moves the four corners inward at random, and the image with them.

    Args:
        distortion_scale: How far each corner may move, from 0 to 1, which reaches the centre.
        p: The probability that it is applied to a sample.
        interpolation: How a pixel is computed from those around it. From a list, one is drawn. Only
            resizes take "lanczos".
        fill: The value of new pixels: one for all channels, or one for each.
    """

def color_jitter(
    brightness: float | Sequence[float] | None = 0,
    contrast: float | Sequence[float] | None = 0,
    saturation: float | Sequence[float] | None = 0,
    hue: float | Sequence[float] | None = 0,
) -> Op:
    """Changes brightness, contrast, saturation and hue, at random and in a random order.

    Args:
        brightness: The (low, high) of the factor on the brightness, or how far it may lie from 1.
        contrast: The (low, high) of the factor on the contrast, or how far it may lie from 1.
        saturation: The (low, high) of the factor on the saturation, or how far it may lie from 1.
        hue: The (low, high) of the shift in hue, or how far it may lie from 0. The most is 0.5.
    """

def random_grayscale(
    p: float = 0.1,
) -> Op:
    """Takes the colour out at random, and keeps the number of channels.

    Args:
        p: The probability that it is applied to a sample.
    """

def gaussian_blur(
    kernel_size: int | Sequence[int],
    sigma: float | Sequence[float] = (0.1, 2.0),
) -> Op:
    """Blurs with a Gaussian of random width.

    Args:
        kernel_size: The kernel's side, or its (width, height). Each is odd, and at most 1,023.
        sigma: The standard deviation in pixels, or the (low, high) from which it is drawn.
    """

def solarize(
    threshold: float = 128,
    p: float = 1.0,
) -> Op:
    """Inverts the bright levels.

    Args:
        threshold: The lowest level that is inverted.
        p: The probability that it is applied to a sample.
    """

def rand_augment(
    num_ops: int = 2,
    magnitude: int = 9,
    num_magnitude_bins: int = 31,
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    | Sequence[Literal["nearest", "bilinear", "bicubic", "lanczos"]]
    | None = None,
    fill: float | Sequence[float] | None = None,
    *,
    policy: Literal["torchvision", "timm"] = "torchvision",
    magnitude_std: float = 0.0,
    p: float | None = None,
) -> Op:
    """Applies random changes, as RandAugment does.

    Args:
        num_ops: The number of changes that are drawn.
        magnitude: Their strength, from 0 to `num_magnitude_bins` - 1, or for timm to 10.
        num_magnitude_bins: The number of strengths.
        interpolation: How a pixel is computed from those around it. From a list, one is drawn. By
            default "nearest"; for timm, "bilinear" or "bicubic".
        fill: The value of new pixels: one for all channels, or one for each. By default 0; for
            timm, 128.
        policy: Whose changes and arithmetic. timm's are those of its "inc1", which grow with the
            magnitude.
        magnitude_std: For timm: the deviation of noise on each change's magnitude. With infinity,
            that is uniform from 0 to `magnitude`.
        p: The probability that a change is made once it is drawn. By default 1; for timm, 0.5.
    """

def trivial_augment_wide(
    num_magnitude_bins: int = 31,
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    | Sequence[Literal["nearest", "bilinear", "bicubic", "lanczos"]] = "nearest",
    fill: float | Sequence[float] | None = None,
) -> Op:
    """Applies one of RandAugment's fourteen changes, at a random strength.

    Args:
        num_magnitude_bins: The number of strengths.
        interpolation: How a pixel is computed from those around it. From a list, one is drawn. Only
            resizes take "lanczos".
        fill: The value of new pixels: one for all channels, or one for each.
    """

def auto_augment(
    policy: Literal["imagenet", "cifar10", "svhn"] = "imagenet",
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    | Sequence[Literal["nearest", "bilinear", "bicubic", "lanczos"]] = "nearest",
    fill: float | Sequence[float] | None = None,
) -> Op:
    """Applies one of the 25 pairs of changes that AutoAugment found for a dataset.

    Args:
        policy: The dataset.
        interpolation: How a pixel is computed from those around it. From a list, one is drawn. Only
            resizes take "lanczos".
        fill: The value of new pixels: one for all channels, or one for each.
    """

def random_erasing(
    p: float = 0.5,
    scale: float | Sequence[float] = (0.02, 0.33),
    ratio: float | Sequence[float] = (0.3, 3.3),
    value: float | Sequence[float] | Literal["random"] = 0,
) -> Op:
    """Covers a random rectangle. It may come before or after `normalize`.

    Args:
        p: The probability that it is applied to a sample.
        scale: The least and greatest share of the image's area.
        ratio: The least and greatest ratio of height to width.
        value: One value for all channels, or one for each. "random" is noise: standard normal in
            floats, and uniform in integers.
    """

def normalize(
    mean: float | Sequence[float] = 0.0,
    std: float | Sequence[float] = 1.0,
    dtype: Any = "float32",
    layout: Literal["HWC", "CHW", "THWC", "TCHW", "CTHW"] = "CHW",
) -> Op:
    """Computes (pixel / 255 - mean) / std, in floats.

    16-bit pixels are divided by 65535 instead, and floats by 1, unless they were cast from
    integers or read as video.

    Args:
        mean: One value for all channels, or one for each.
        std: One value for all channels, or one for each.
        dtype: The result's type: "float32", "float16" or "bfloat16".
        layout: The order of the result's axes. On a clip, "CHW" means "TCHW" and "HWC" means
            "THWC".
    """

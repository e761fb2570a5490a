"""The augmentations that the policies draw from. Each takes a uint8 HWC image or FHWC clip."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline.compat.dali import fn, math, types
from feedline.compat.dali.auto_aug.core import augmentation
from feedline.compat.dali.data_node import DataNode, apply


def warp_x_param(magnitude: float) -> list[float]:
    return [magnitude, 0]


def warp_y_param(magnitude: float) -> list[float]:
    return [0, magnitude]


def shift_enhance_range(magnitude: float) -> float:
    return 1 + magnitude


def sharpness_kernel(magnitude: float) -> NDArray[np.float32]:
    """Moves the image away from a slightly smoothed one."""
    same = np.pad([[1.0]], 1)
    smoothing = (4 * same + 1) / 13
    return np.array(same + magnitude * (same - smoothing), np.float32)


def sharpness_kernel_shifted(magnitude: float) -> NDArray[np.float32]:
    return sharpness_kernel(magnitude - 1)


def poster_mask_uint8(magnitude: float) -> np.uint8:
    bits = min(max(round(float(magnitude)), 1), 8)
    return np.uint8(256 - 2 ** (8 - bits))


def solarize_add_shift(magnitude: float) -> np.uint8:
    return np.uint8(magnitude)


def _warped(data: DataNode, matrix: DataNode, fill_value: Any, interp_type: Any) -> Any:
    return fn.warp_affine(
        data, matrix=matrix, inverse_map=False, fill_value=fill_value, interp_type=interp_type
    )


def _shear(data: DataNode, shear: DataNode, fill_value: Any = 128, interp_type: Any = None) -> Any:
    return _warped(data, fn.transforms.shear(shear=shear), fill_value, interp_type)


def _translate(
    data: DataNode, offset: DataNode, fill_value: Any = 128, interp_type: Any = None
) -> Any:
    return _warped(data, fn.transforms.translation(offset=offset), fill_value, interp_type)


def _translate_by_share(
    data: DataNode, rel_offset: DataNode, shape: Any, fill_value: Any = 128, interp_type: Any = None
) -> Any:
    return _translate(data, rel_offset * shape[1::-1], fill_value, interp_type)


def _along_both_axes(function: Any, name: str, largest: float) -> list[Any]:
    return [
        augmentation(
            function,
            name=f"{name}_{axis}",
            mag_range=(0, largest),
            randomly_negate=True,
            mag_to_param=param,
        )
        for axis, param in [("x", warp_x_param), ("y", warp_y_param)]
    ]


shear_x, shear_y = _along_both_axes(_shear, "shear", 0.3)
translate_x, translate_y = _along_both_axes(_translate_by_share, "translate", 1.0)
translate_x_no_shape, translate_y_no_shape = _along_both_axes(_translate, "translate", 250)


def _rotate(
    data: DataNode,
    angle: DataNode,
    fill_value: Any = 128,
    interp_type: Any = None,
    rotate_keep_size: bool = True,
) -> Any:
    return fn.rotate(
        data,
        angle=angle,
        fill_value=fill_value,
        interp_type=interp_type,
        keep_size=rotate_keep_size,
    )


def _contrast(data: DataNode, factor: DataNode) -> Any:
    gray = fn.color_space_conversion(data, image_type=types.RGB, output_type=types.GRAY)
    return fn.contrast(data, contrast=factor, contrast_center=fn.reductions.mean(gray))


_WHITE = types.Constant(255, types.UINT8)


def _solarize_add(data: DataNode, shift: DataNode) -> Any:
    return data + (data < types.Constant(128, types.UINT8)) * math.min(shift, _WHITE - data)


def _enhancement(function: Any, name: str, param: Any = shift_enhance_range) -> Any:
    return augmentation(
        function, name=name, mag_range=(0, 0.9), randomly_negate=True, mag_to_param=param
    )


rotate = augmentation(_rotate, name="rotate", mag_range=(0, 30), randomly_negate=True)
brightness = _enhancement(lambda data, factor: fn.brightness(data, brightness=factor), "brightness")
contrast = _enhancement(_contrast, "contrast")
color = _enhancement(lambda data, factor: fn.saturation(data, saturation=factor), "color")
sharpness = _enhancement(
    lambda data, kernel: fn.filter(data, kernel), "sharpness", sharpness_kernel
)
posterize = augmentation(
    lambda data, mask: data & mask,
    name="posterize",
    mag_range=(0, 4),
    mag_to_param=poster_mask_uint8,
)
solarize = augmentation(
    lambda data, threshold: data ^ ((data >= threshold) * _WHITE),
    name="solarize",
    mag_range=(256, 0),
)
solarize_add = augmentation(
    _solarize_add, name="solarize_add", mag_range=(0, 110), mag_to_param=solarize_add_shift
)
invert = augmentation(lambda data, _: _WHITE - data, name="invert")
equalize = augmentation(lambda data, _: fn.equalize(data), name="equalize")
auto_contrast = augmentation(lambda data, _: apply("_auto_contrast", data), name="auto_contrast")
identity = augmentation(lambda data, _: data, name="identity")

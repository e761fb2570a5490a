"""Runs torchvision and Pillow on HWC arrays, and compares draws."""

import numpy as np
import torch
from PIL import Image
from scipy.stats import ks_2samp


def vision(function, pixels, *args, **kwargs):
    """torchvision's result for HWC pixels."""
    return function(torch.tensor(pixels).permute(2, 0, 1), *args, **kwargs).permute(1, 2, 0).numpy()


def with_pillow(function, pixels, *args, **kwargs):
    return np.asarray(function(Image.fromarray(pixels), *args, **kwargs))


def coordinates(height, width):
    return np.dstack(np.mgrid[:height, :width]).astype(np.float32)


def assert_same_distribution(ours, theirs):
    for a, b in zip(np.transpose(ours), np.transpose(theirs), strict=True):
        assert ks_2samp(a, b).pvalue > 1e-3

"""Segmentation of volumes: two readers in step, and patches around objects."""

from pathlib import Path

import numpy as np
from nvidia.dali import Pipeline, fn, math, types
from nvidia.dali.plugin.pytorch import DALIGenericIterator

TOLERANCE = 1e-3
PATCH = [6, 6, 6]


def sometimes(probability, changed, original):
    coin = fn.cast(fn.random.coin_flip(probability=probability), dtype=types.DALIDataType.BOOL)
    return coin * changed + (coin ^ True) * original


def patch_with_object(scan, mask):
    start, end = fn.segmentation.random_object_bbox(
        mask, format="start_end", foreground_prob=0.4, k_largest=2, cache_objects=True
    )
    anchor = fn.roi_random_crop(mask, roi_start=start, roi_end=end, crop_shape=[1, *PATCH])
    anchor = fn.slice(anchor, 1, 3, axes=[0])
    shape = types.Constant(np.array(PATCH), dtype=types.INT64)
    return fn.slice([scan, mask], anchor, shape, axis_names="DHW", out_of_bounds_policy="pad")


def make_loader(root, shard, shards, is_training):
    def read(suffix, name):
        files = sorted(map(str, Path(root, "volumes").glob(f"*_{suffix}.npy")))
        array = fn.readers.numpy(
            files=files,
            shard_id=shard,
            num_shards=shards,
            seed=5,
            pad_last_batch=True,
            shuffle_after_epoch=is_training,
            read_ahead=True,
            name=name,
        )
        return fn.reshape(array, layout="CDHW")

    def factor(low, high):
        return (
            fn.random.uniform(range=(low, high)) if is_training else types.Constant(low, shape=[])
        )

    chance = 0.3 if is_training else 1
    with Pipeline(batch_size=2, num_threads=2, device_id=None, seed=shard) as pipe:
        scan, mask = read("x", "scans"), read("y", "masks")
        label = fn.cast(fn.reductions.max(scan), dtype=types.INT32) * fn.reductions.max(mask)
        if is_training:
            scan, mask = patch_with_object(scan, mask)
        side = 6 * sometimes(chance, factor(0.7, 1.0), 1.0)
        scan, mask = fn.crop([scan, mask], crop_d=side, crop_h=side, crop_w=side)
        scan = fn.resize(scan, interp_type=types.DALIInterpType.INTERP_CUBIC, size=PATCH)
        mask = fn.resize(mask, interp_type=types.DALIInterpType.INTERP_NN, size=PATCH)
        flips = {
            name: fn.random.coin_flip(probability=chance)
            for name in ("horizontal", "vertical", "depthwise")
        }
        scan, mask = fn.flip(scan, **flips), fn.flip(mask, **flips)
        if is_training:
            scan = sometimes(chance, scan + fn.random.normal(scan, stddev=factor(0.0, 0.33)), scan)
        scan = sometimes(chance, fn.gaussian_blur(scan, sigma=factor(0.5, 1.5)), scan)
        scan = math.clamp(
            scan * factor(0.65, 1.5), fn.reductions.min(scan), fn.reductions.max(scan)
        )
        pipe.set_outputs(scan, mask, label)
    return DALIGenericIterator(
        pipe, ["data", "mask", "label"], reader_name="scans", auto_reset=True
    )

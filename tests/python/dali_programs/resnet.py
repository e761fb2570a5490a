"""ImageNet classification: the usual chain, in a decorated function."""

import nvidia.dali.fn as fn
import nvidia.dali.types as types
from nvidia.dali.pipeline import pipeline_def
from nvidia.dali.plugin.pytorch import DALIClassificationIterator, LastBatchPolicy

TOLERANCE = 0.04


@pipeline_def
def photos(folder, side, shard, shards, is_training):
    files, labels = fn.readers.file(
        file_root=folder,
        shard_id=shard,
        num_shards=shards,
        random_shuffle=is_training,
        pad_last_batch=True,
        name="Reader",
    )
    if is_training:
        images = fn.decoders.image_random_crop(
            files,
            output_type=types.RGB,
            device_memory_padding=0,
            preallocate_width_hint=0,
            random_aspect_ratio=[0.8, 1.25],
            random_area=[0.1, 1.0],
            num_attempts=100,
        )
        images = fn.resize(
            images, resize_x=side, resize_y=side, interp_type=types.INTERP_TRIANGULAR
        )
        mirror = fn.random.coin_flip(probability=0.5)
    else:
        images = fn.resize(fn.decoders.image(files), size=side + 4, mode="not_smaller")
        mirror = False
    images = fn.crop_mirror_normalize(
        images,
        dtype=types.FLOAT,
        output_layout="CHW",
        crop=(side, side),
        mean=[123.7, 116.3, 103.5],
        std=[58.4, 57.1, 57.4],
        mirror=mirror,
    )
    return images, labels


def make_loader(root, shard, shards, is_training):
    pipe = photos(
        f"{root}/photos",
        16,
        shard,
        shards,
        is_training,
        batch_size=4,
        num_threads=2,
        device_id=None,
        seed=12 + shard,
    )
    pipe.build()
    return DALIClassificationIterator(
        pipe, reader_name="Reader", last_batch_policy=LastBatchPolicy.PARTIAL, auto_reset=True
    )

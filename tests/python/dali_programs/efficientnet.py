"""Classification with conditionals, automatic augmentation and smoothed one-hot targets."""

from nvidia.dali import fn, pipeline_def, types
from nvidia.dali.auto_aug import auto_augment, trivial_augment
from nvidia.dali.plugin.base_iterator import LastBatchPolicy
from nvidia.dali.plugin.pytorch import DALIGenericIterator

TOLERANCE = 0.04


def augmented(images, side):
    if fn.random.coin_flip(probability=0.7):
        return auto_augment.auto_augment_image_net(images, shape=[side, side])
    return trivial_augment.trivial_augment_wide(images, shape=[side, side])


@pipeline_def(enable_conditionals=True, batch_size=4, num_threads=2, device_id=None)
def photos(folder, side, is_training, shard_id, num_shards):
    files, labels = fn.readers.file(
        file_root=folder,
        name="Reader",
        stick_to_shard=True,
        shard_id=shard_id,
        num_shards=num_shards,
    )
    if is_training:
        images = fn.decoders.image_random_crop(files)
        images = fn.resize(
            images, size=[side, side], interp_type=types.INTERP_CUBIC, antialias=False
        )
        images = augmented(fn.flip(images, horizontal=fn.random.coin_flip()), side)
    else:
        images = fn.resize(
            fn.decoders.image(files), resize_shorter=side + 8, interp_type=types.INTERP_CUBIC
        )
    if labels[0] == 1 or not labels[0] < 3:
        images = fn.flip(images, horizontal=0, vertical=1)
    images = fn.crop_mirror_normalize(
        images, crop=(side, side), output_layout=types.NHWC, mean=[120.0] * 3, std=[60.0] * 3
    )
    return images, labels, fn.one_hot(labels, num_classes=4, on_value=0.925, off_value=0.025)


def make_loader(root, shard, shards, is_training):
    pipe = photos(f"{root}/photos", 16, is_training, shard_id=shard, num_shards=shards, seed=shard)
    return DALIGenericIterator(
        pipe,
        ["data", "label", "target"],
        reader_name="Reader",
        last_batch_policy=LastBatchPolicy.DROP,
    )

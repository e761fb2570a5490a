"""Clips for JAX. They come from folders of frames, since DALI reads videos only on a GPU."""

from nvidia.dali import fn, types
from nvidia.dali.plugin.jax import data_iterator

TOLERANCE = 0.02


@data_iterator(output_map=["data", "label"], reader_name="clips", auto_reset=True)
def clips(folder, shard, shards, is_training):
    frames = fn.readers.sequence(
        file_root=folder,
        sequence_length=3,
        stride=2,
        shard_id=shard,
        num_shards=shards,
        pad_last_batch=True,
        name="clips",
    )
    label = fn.cast(frames[0, 0, 0, 0], dtype=types.INT32)
    side = fn.random.uniform(range=(10, 16)) if is_training else 11
    places = [fn.random.uniform(range=(0, 1)) if is_training else 0.5 for _ in range(2)]
    frames = fn.crop_mirror_normalize(
        fn.resize(frames, resize_shorter=side),
        crop=(8, 8),
        crop_pos_x=places[0],
        crop_pos_y=places[1],
        mirror=fn.random.coin_flip() if is_training else 0,
        output_layout="CFHW",
        std=[255.0],
    )
    return frames, label


def make_loader(root, shard, shards, is_training):
    return clips(
        f"{root}/frames",
        shard,
        shards,
        is_training,
        batch_size=2,
        num_threads=2,
        device_id=None,
        seed=shard,
    )

"""Face recognition from RecordIO, defined in a with block."""

import nvidia.dali.fn as fn
import nvidia.dali.types as types
from nvidia.dali.pipeline import Pipeline
from nvidia.dali.plugin.pytorch import DALIClassificationIterator

TOLERANCE = 0.03


def make_loader(root, shard, shards, is_training):
    mirror = fn.random.coin_flip(probability=0.5 if is_training else 1)
    is_degraded = fn.random.coin_flip(probability=0.3 if is_training else 1, dtype=types.BOOL)
    small = fn.random.uniform(range=(6, 12) if is_training else (9, 9.2), dtype=types.INT32)

    pipe = Pipeline(4, 2, None, shard, prefetch_queue_depth=2)
    with pipe:
        files, labels = fn.readers.mxnet(
            path=f"{root}/photos.rec",
            index_path=f"{root}/photos.idx",
            initial_fill=64,
            num_shards=shards,
            shard_id=shard,
            pad_last_batch=False,
            name="reader",
        )
        faces = fn.resize(fn.decoders.image(files, output_type=types.RGB), size=14)
        side = fn.cast(small, dtype=types.FLOAT)
        degraded = fn.resize(fn.resize(faces, resize_x=side, resize_y=side), size=14)
        degraded = fn.hsv(degraded, saturation=0.5)
        faces = is_degraded * degraded + (is_degraded ^ True) * faces
        faces = fn.crop_mirror_normalize(faces, mean=(127.5,) * 3, std=(127.5,) * 3, mirror=mirror)
        pipe.set_outputs(faces, labels)
    pipe.build()
    return DALIClassificationIterator(pipelines=[pipe], reader_name="reader")

"""Pre-training from TFRecords, in half precision, with a random mask for the patches."""

from nvidia import dali
from nvidia.dali import fn, tfrecord, types
from nvidia.dali.plugin.pytorch import DALIGenericIterator

TOLERANCE = 0.02


@dali.pipeline_def(
    batch_size=5, num_threads=2, device_id=None, exec_async=False, exec_pipelined=False
)
def records(root, shard, shards, is_training):
    record = fn.readers.tfrecord(
        path=[f"{root}/photos.tfrecord"],
        index_path=[f"{root}/photos.index"],
        features={
            "image/encoded": tfrecord.FixedLenFeature((), tfrecord.string, ""),
            "image/class/label": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
        },
        shard_id=shard,
        num_shards=shards,
        name="records",
    )
    images = fn.decoders.image(record["image/encoded"], device="cpu")
    if is_training:
        images = fn.random_resized_crop(
            images, size=16, random_area=[0.2, 1.0], interp_type=types.INTERP_CUBIC
        )
    else:
        images = fn.resize(images, size=[16, 16], interp_type=types.INTERP_CUBIC)
    images = fn.crop_mirror_normalize(images, dtype=types.FLOAT16, mean=127.5, std=127.5)
    hidden = fn.random.uniform(range=[0, 1], shape=[16]) < (0.75 if is_training else 2)
    return images, record["image/class/label"] - 1, hidden


def make_loader(root, shard, shards, is_training):
    pipe = records(root, shard, shards, is_training, seed=shard)
    return DALIGenericIterator([pipe], ["data", "label", "hidden"], reader_name="records")

"""Two views of each photo, from operator objects, with choices made by multiplying."""

from nvidia.dali import fn, ops, types
from nvidia.dali.pipeline import pipeline_def
from nvidia.dali.plugin.pytorch import DALIGenericIterator, LastBatchPolicy

TOLERANCE = 0.06


class Sometimes:
    def __init__(self, probability, change):
        self.coin = ops.random.CoinFlip(probability=probability)
        self.as_bool = ops.Cast(dtype=types.DALIDataType.BOOL)
        self.change = change

    def __call__(self, images):
        is_changed = self.as_bool(self.coin())
        return is_changed * self.change(images) + (is_changed ^ True) * images


class Views:
    def __init__(self, is_training):
        self.is_training = is_training
        spread = 0.4 if is_training else 1e-6
        factor = ops.random.Uniform(range=[1.1 - spread, 1.1 + spread])
        twist, gray = (
            ops.ColorTwist(),
            ops.ColorSpaceConversion(image_type=types.RGB, output_type=types.GRAY),
        )
        changes = [
            lambda x: twist(
                x, brightness=factor(), contrast=factor(), saturation=factor(), hue=factor() * 20
            ),
            lambda x: fn.cat(gray(x), gray(x), gray(x), axis=2),
            lambda x: ops.GaussianBlur(window_size=(5, 5))(x, sigma=factor()),
            lambda x: types.Constant(255, dtype=types.UINT8) - x,
        ]
        chances = [0.8, 0.2, 0.5, 0.2] if is_training else [1, 0, 1, 1]
        self.steps = [Sometimes(*pair) for pair in zip(chances, changes, strict=True)]
        crop = ops.RandomResizedCrop if is_training else ops.Resize
        self.steps.insert(0, crop(device="cpu", size=[12, 12]))
        self.steps.append(
            ops.CropMirrorNormalize(output_layout=types.NCHW, mean=[120.0], std=[60.0])
        )

    @pipeline_def
    def pipeline(self, folder, shard, shards):
        reader = ops.readers.File(
            file_root=folder,
            shard_id=shard,
            num_shards=shards,
            shuffle_after_epoch=self.is_training,
        )
        files, labels = reader(name="Reader")
        views = [ops.decoders.Image(device="cpu")(files)] * 2
        for step in self.steps:
            views = [step(view) for view in views]
        return *views, ops.Cast(dtype=types.INT64)(labels)


class Pairs(DALIGenericIterator):
    def __len__(self):
        assert self._reader_name and self._last_batch_policy == LastBatchPolicy.DROP
        return self._size_no_pad // self._shards_num // self.batch_size

    def __next__(self):
        (batch,) = super().__next__()
        return {name: batch[name].squeeze(-1) for name in self.output_map}


def make_loader(root, shard, shards, is_training):
    pipe = Views(is_training).pipeline(
        f"{root}/photos", shard, shards, batch_size=3, num_threads=2, device_id=None, seed=shard
    )
    return Pairs(
        pipe,
        output_map=["data", "second", "label"],
        reader_name="Reader",
        last_batch_policy=LastBatchPolicy.DROP,
        auto_reset=True,
    )

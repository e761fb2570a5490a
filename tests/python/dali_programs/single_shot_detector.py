"""Detection on COCO, as a subclass with the operators' older names."""

import itertools

import nvidia.dali as dali
from nvidia.dali import ops, types
from nvidia.dali.plugin.pytorch import DALIGenericIterator

TOLERANCE = 0.04
ANCHORS = [
    edge
    for side, x, y in itertools.product([0.3, 0.6], [0, 0.2, 0.4], [0, 0.2, 0.4])
    for edge in (x, y, x + side, y + side)
]


class Detections(dali.Pipeline):
    def __init__(self, root, shard, shards, is_training):
        super().__init__(4, 2, None, seed=shard)
        self.input = ops.COCOReader(
            file_root=f"{root}/photos",
            annotations_file=f"{root}/objects.json",
            shard_id=shard,
            num_shards=shards,
            ratio=True,
            ltrb=True,
            skip_empty=True,
            save_img_ids=True,
        )
        self.window = ops.RandomBBoxCrop(
            aspect_ratio=[0.5, 2.0],
            thresholds=[0, 0.1, 0.3, 0.5],
            scaling=[0.3, 1.0],
            bbox_layout="xyXY",
            allow_no_crop=True,
            num_attempts=1,
        )
        self.is_training = is_training
        self.coin = ops.CoinFlip(probability=0.5 if is_training else 1)
        self.factor = ops.Uniform(range=[0.6, 1.4] if is_training else [1.2, 1.2001])

    def define_graph(self):
        files, boxes, classes, ids = self.input(name="Reader")
        if self.is_training:
            anchor, shape, boxes, classes = self.window(boxes, classes)
            images = ops.ImageDecoderSlice()(files, anchor, shape)
        else:
            images = ops.ImageDecoder()(files)
        images = ops.Resize(
            resize_x=15, resize_y=15, min_filter=types.DALIInterpType.INTERP_TRIANGULAR
        )(images)
        images = ops.Hsv(dtype=types.FLOAT)(images, saturation=self.factor(), hue=self.factor())
        images = ops.BrightnessContrast(contrast_center=128, dtype=types.UINT8)(
            images, contrast=self.factor()
        )
        mirror = self.coin()
        images = ops.CropMirrorNormalize(
            crop=(15, 15), mean=[120.0], std=[60.0], output_dtype=types.FLOAT
        )(images, mirror=mirror)
        boxes = ops.BbFlip(ltrb=True)(boxes, horizontal=mirror)
        boxes, classes = ops.BoxEncoder(criteria=0.5, anchors=ANCHORS)(boxes, classes)
        return images, boxes, classes, ids


def make_loader(root, shard, shards, is_training):
    pipe = Detections(root, shard, shards, is_training)
    pipe.build()
    size = pipe.epoch_size("Reader") // shards
    return DALIGenericIterator(pipe, ["data", "boxes", "classes", "label"], size)

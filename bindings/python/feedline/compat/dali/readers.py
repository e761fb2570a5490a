"""A function for each of `nvidia.dali.fn.readers`, with its keywords and `batch_size`."""

from feedline.compat.dali._media import coco, nemo_asr, sequence, video, video_resize
from feedline.compat.dali._records import caffe, caffe2, file, mxnet, numpy, tfrecord, webdataset

__all__ = [
    "caffe",
    "caffe2",
    "coco",
    "file",
    "mxnet",
    "nemo_asr",
    "numpy",
    "sequence",
    "tfrecord",
    "video",
    "video_resize",
    "webdataset",
]

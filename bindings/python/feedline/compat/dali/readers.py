"""A function for each of `nvidia.dali.fn.readers`, with its keywords and `batch_size`."""

from feedline.compat.dali._records import caffe, caffe2, file, mxnet, numpy, tfrecord, webdataset

__all__ = ["caffe", "caffe2", "file", "mxnet", "numpy", "tfrecord", "webdataset"]

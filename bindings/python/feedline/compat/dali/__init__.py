"""Stands in for `nvidia.dali`: a program runs with only its import changed.

>>> from feedline.compat.dali import fn, pipeline_def
"""

from feedline.compat.dali import fn, math, ops, pipeline, readers, tensors, tfrecord, types
from feedline.compat.dali.data_node import newaxis
from feedline.compat.dali.pipeline import Pipeline, pipeline_def
from feedline.compat.dali.readers import Reader, TensorList

__all__ = [
    "Pipeline",
    "Reader",
    "TensorList",
    "fn",
    "math",
    "newaxis",
    "ops",
    "pipeline",
    "pipeline_def",
    "readers",
    "tensors",
    "tfrecord",
    "types",
]

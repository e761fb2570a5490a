"""A function for each format. `fl.open` finds the format by itself."""

from typing import Any, Protocol

from feedline import _native
from feedline._arguments import describe_options
from feedline._dataset import Dataset
from feedline._open import Paths, open
from feedline._open import open_object as python

__all__ = [
    "caffe",
    "caffe2",
    "coco",
    "csv",
    "file",
    "fixed_length",
    "holo",
    "idx",
    "libsvm",
    "lmdb",
    "mxnet",
    "nemo_asr",
    "numpy",
    "python",
    "sequence",
    "tfrecord",
    "video",
    "video_resize",
    "webdataset",
]


class _Reader(Protocol):
    def __call__(self, path: Paths | None = None, **options: Any) -> Dataset: ...


def _reader(name: str) -> _Reader:
    def reader(path: Paths | None = None, **options: Any) -> Dataset:
        return open(path, name, **options)

    summary, table = _FORMATS[name]
    reader.__name__ = reader.__qualname__ = name
    reader.__doc__ = f"{summary}\n{describe_options(table)}"
    return reader


_FORMATS = _native.formats()

caffe = _reader("caffe")
caffe2 = _reader("caffe2")
coco = _reader("coco")
csv = _reader("csv")
file = _reader("file")
fixed_length = _reader("fixed_length")
holo = _reader("holo")
idx = _reader("idx")
libsvm = _reader("libsvm")
lmdb = _reader("lmdb")
mxnet = _reader("mxnet")
nemo_asr = _reader("nemo_asr")
numpy = _reader("numpy")
sequence = _reader("sequence")
tfrecord = _reader("tfrecord")
video = _reader("video")
video_resize = _reader("video_resize")
webdataset = _reader("webdataset")

#pragma once

/// Calls the macro `X` with the name of each of Feedline's own formats. A line here registers
/// `NAME_format()` from src/formats, and declares `readers::NAME`. Of formats whose claims are
/// equal, the earlier one wins.
// clang-format off
#define FEEDLINE_FORMATS(X) \
  X(tfrecord) \
  X(mxnet) \
  X(webdataset) \
  X(numpy) \
  X(zarr) \
  X(hdf5) \
  X(nifti) \
  X(safetensors) \
  X(holo) \
  X(idx) \
  X(caffe) \
  X(caffe2) \
  X(lmdb) \
  X(fixed_length) \
  X(nemo_asr) \
  X(coco) \
  X(yolo) \
  X(voc) \
  X(huggingface) \
  X(parquet) \
  X(arrow) \
  X(jsonl) \
  X(file) \
  X(sequence) \
  X(video) \
  X(video_resize) \
  X(tokens) \
  X(csv) \
  X(libsvm)
// clang-format on

#pragma once

#include <feedline/format.h>

namespace feedline {

Format caffe_format();
Format caffe2_format();
Format coco_format();
Format csv_format();
Format fixed_length_format();
Format holo_format();
Format idx_format();
Format libsvm_format();
Format lmdb_format();
Format mxnet_format();
Format nemo_asr_format();
Format numpy_format();
Format sequence_format();
Format tfrecord_format();
Format webdataset_format();

}  // namespace feedline

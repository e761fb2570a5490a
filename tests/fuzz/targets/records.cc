// The frames of TFRecord and RecordIO, LMDB's pages, compressed streams, and detection.

#include <feedline/compat/data_iter.h>

#include "support.h"

namespace feedline::fuzz {
namespace {

void read_detections(std::string_view input) {
  compat::DataIter iterator("ImageDetRecordIter", {{"path_imgrec", save("input", input)},
                                                   {"data_shape", "(3,4,4)"},
                                                   {"batch_size", "2"},
                                                   {"preprocess_threads", "1"},
                                                   {"verbose", "0"}});
  iterator.Next();
}

}  // namespace

std::vector<Way> ways() {
  return {
      as_dataset(""),
      as_dataset("tfrecord", R"({"raw": true})"),
      as_dataset("mxnet"),
      as_dataset("mxnet", R"({"raw": true})"),
      as_dataset("lmdb"),
      as_dataset("fixed_length", R"({"record_bytes": 9, "hop_bytes": 4, "encoding": "ZLIB"})"),
      read_detections,
  };
}

}  // namespace feedline::fuzz

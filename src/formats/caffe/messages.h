#pragma once

#include "containers/lmdb_shard.h"

namespace feedline {

/// What Caffe's and Caffe2's readers share: each value is a message that holds a sample.
class MessageReader : public LmdbReaderBase {
 protected:
  using LmdbReaderBase::LmdbReaderBase;

  /// Infers the schema. Call it at the end of the constructor.
  void infer_schema(const Options& options);
  /// Its tensors may view `message`. An encoded image is a scalar of type bytes.
  virtual Sample parse(std::string_view message) const = 0;

 private:
  void read_record(const LmdbShard& shard, std::int64_t record, const Context& context,
                   Row row) const final;
};

/// The options that both have.
OptionTable caffe_options();

/// Views `bytes`.
Tensor view_as(DType dtype, const Shape& shape, std::string_view bytes);

/// HWC pixels from ones with `strides`, with the first and third channels swapped if `swap`.
Tensor to_interleaved(const Tensor& pixels, const Shape& hwc, const Shape& strides, bool swap);

}  // namespace feedline

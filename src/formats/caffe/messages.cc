#include "formats/caffe/messages.h"

#include "containers/features.h"
#include "core/bytes.h"
#include "core/strided.h"

namespace feedline {

void MessageReader::infer_schema(const Options& options) {
  SchemaInference inference(declared_features(options));
  probe_records([&](const LmdbShard& shard, std::int64_t record) {
    inference.observe(parse(as_text(shard.value(record).bytes())));
  });
  schema_ = inference.result();
}

void MessageReader::read_record(const LmdbShard& shard, std::int64_t record, const Context& context,
                                Row row) const {
  write_sample(parse(as_text(shard.value(record, context.gatherer).bytes())), schema_, row);
}

OptionTable caffe_options() {
  return {{"image_available", OptionType::boolean, true, "Whether the records have an image."},
          {"bgr", OptionType::boolean, false, "Raw pixels are stored as BGR: swap them to RGB."},
          features_option(),
          samples_per_shard_option()};
}

Tensor view_as(DType dtype, const Shape& shape, std::string_view bytes) {
  return {
      dtype, shape, {reinterpret_cast<std::byte*>(const_cast<char*>(bytes.data())), bytes.size()}};
}

Tensor to_interleaved(const Tensor& pixels, const Shape& hwc, const Shape& strides, bool swap) {
  const std::size_t item = item_size(pixels.dtype());
  Tensor result = Tensor::empty(pixels.dtype(), hwc);
  const Shape dense = dense_strides(hwc, item);
  for (std::int64_t channel = 0; channel < hwc[2]; ++channel) {
    const std::int64_t from = swap && hwc[2] >= 3 && channel < 3 ? 2 - channel : channel;
    copy_strided({hwc[0], hwc[1]}, item, pixels.data() + (from * strides[2]),
                 {strides[0], strides[1]}, result.data() + (channel * dense[2]),
                 {dense[0], dense[1]});
  }
  return result;
}

}  // namespace feedline

#include <algorithm>

#include "containers/protobuf.h"
#include "core/strided.h"
#include "formats/caffe/messages.h"
#include "formats/registry/built_in.h"

namespace feedline {
namespace {

struct Datum {
  explicit Datum(std::string_view message) {
    with_context("not a Datum (fl.readers.lmdb reads plain values)", [&] {
      protobuf::for_each_field(message, [&](protobuf::Reader& field) { return take(field); });
      if (data.empty() && floats.empty() && !label)
        fail<DataError>("it has neither data nor a label");
    });
  }

  bool take(protobuf::Reader& field) {
    switch (const unsigned tag = field.tag()) {
      case 1:
      case 2:
      case 3:
        chw[tag - 1] = std::max(0, static_cast<std::int32_t>(protobuf::take_integer(field)));
        return true;
      case 4: data = protobuf::take_bytes(field); return true;
      case 5: label = static_cast<std::int32_t>(protobuf::take_integer(field)); return true;
      case 6: protobuf::take_repeated(field, floats); return true;
      case 7: encoded = protobuf::take_integer(field) != 0; return true;
      default: return false;
    }
  }

  Tensor image(bool swap) const {
    const bool has_floats = data.empty() && !floats.empty();
    if (!has_floats && data.empty()) fail<DataError>("it has no image");
    if (!has_floats && (encoded || chw.elements() == 0)) return view_as(DType::bytes, {}, data);
    const std::int64_t count = has_floats ? std::ssize(floats) : std::ssize(data);
    if (chw.elements() != count)
      fail<DataError>("it has {} values for a raw image of {}", count, to_string(chw));
    const Tensor planes =
        has_floats ? view_as(DType::float32, chw, as_text(std::as_bytes(std::span(floats))))
                   : view_as(DType::uint8, chw, data);
    const Shape strides = dense_strides(chw, item_size(planes.dtype()));
    return to_interleaved(planes, {chw[1], chw[2], chw[0]}, {strides[1], strides[2], strides[0]},
                          swap);
  }

  Shape chw = {0, 0, 0};
  std::string_view data;
  std::vector<float> floats;
  std::optional<std::int64_t> label;
  bool encoded = false;
};

class CaffeReader final : public MessageReader {
 public:
  explicit CaffeReader(const OpenRequest& request)
      : MessageReader("caffe", request),
        has_image_(request.options["image_available"].boolean()),
        has_label_(request.options["label_available"].boolean()),
        swap_(request.options["bgr"].boolean()) {
    infer_schema(request.options);
  }

 private:
  Sample parse(std::string_view message) const override {
    const Datum datum(message);
    Sample sample;
    if (has_image_) sample.append("image", datum.image(swap_));
    if (has_label_ && datum.label) sample.append("label", Tensor::scalar(*datum.label));
    return sample;
  }

  bool has_image_;
  bool has_label_;
  bool swap_;
};

}  // namespace

Format caffe_format() {
  OptionTable options = caffe_options();
  options.push_back({"label_available", OptionType::boolean, true, "Whether to read the label."});
  return {
      .name = "caffe",
      .summary =
          "An LMDB of Caffe's Datum messages: the fields image (bytes, or HWC pixels) and label.",
      .options = options,
      .open = [](const OpenRequest& request) { return std::make_shared<CaffeReader>(request); },
      .claim =
          [](const Probe& probe) {
            return claim_by_first_value(probe,
                                        [](std::string_view value) { Datum(value).image(false); });
          },
  };
}

}  // namespace feedline

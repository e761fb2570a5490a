#include <algorithm>

#include "containers/protobuf.h"
#include "core/strided.h"
#include "formats/caffe/messages.h"
#include "formats/registry/built_in.h"

// A value is a TensorProtos message, whose tensors go by position: the image, the label, any
// extra inputs, and perhaps a box.

namespace feedline {
namespace {

enum class LabelType : std::uint8_t { single, sparse, dense, weighted_sparse, none };

struct TensorProto {
  enum Type : std::uint8_t { kFloat = 1, kInt32, kByte, kString, kInt64 = 10, kDouble = 13 };

  explicit TensorProto(std::string_view message) {
    protobuf::for_each_field(message, [&](protobuf::Reader& field) { return take(field); });
  }

  bool take(protobuf::Reader& field) {
    switch (field.tag()) {
      case 1: protobuf::take_repeated(field, dims); return true;
      case 2: type = protobuf::take_integer(field); return true;
      case 3: protobuf::take_repeated(field, floats); return true;
      case 4:
      case 10: protobuf::take_repeated(field, integers); return true;
      case 5:
      case 6: strings.push_back(protobuf::take_bytes(field)); return true;
      case 9: protobuf::take_repeated(field, doubles); return true;
      default: return false;
    }
  }

  /// Flat, in the stored type.
  Tensor numbers() const {
    switch (type) {
      case kFloat: return Tensor::vector(floats);
      case kDouble: return Tensor::vector(doubles);
      case kInt32: return Tensor::vector(integers).to(DType::int32);
      case kInt64: return Tensor::vector(integers);
      default: fail<DataError>("a tensor of data type {} stands where numbers should", type);
    }
  }

  Tensor image(bool swap) const {
    if ((type != kString && type != kByte) || strings.empty())
      fail<DataError>("its first tensor is no image: see image_available");
    if (type == kString) return view_as(DType::bytes, {}, strings[0]);
    Shape hwc(dims);
    if (hwc.rank() == 2) hwc.push_back(1);
    if (hwc.rank() != 3 || std::ranges::min(hwc) <= 0 || hwc.elements() != std::ssize(strings[0])) {
      fail<DataError>("it has {} bytes for a raw image of {}", strings[0].size(), to_string(hwc));
    }
    const Tensor pixels = view_as(DType::uint8, hwc, strings[0]);
    return swap ? to_interleaved(pixels, hwc, dense_strides(hwc, 1), true) : pixels;
  }

  std::int64_t type = kFloat;
  std::vector<std::int64_t> dims;
  std::vector<float> floats;
  std::vector<double> doubles;
  std::vector<std::int64_t> integers;
  std::vector<std::string_view> strings;
};

class Tensors {
 public:
  explicit Tensors(std::string_view message) {
    with_context("not a TensorProtos (fl.readers.lmdb reads plain values)", [&] {
      protobuf::for_each_bytes(message, 1,
                               [&](std::string_view tensor) { all_.emplace_back(tensor); });
      if (all_.empty()) fail<DataError>("it has no tensor");
    });
  }

  const TensorProto& next(std::string_view what) {
    if (taken_ == all_.size())
      fail<DataError>("it has {} tensors, which leaves none for the {}", taken_, what);
    return all_[taken_++];
  }

 private:
  std::vector<TensorProto> all_;
  std::size_t taken_ = 0;
};

class Caffe2Reader final : public MessageReader {
 public:
  explicit Caffe2Reader(const OpenRequest& request)
      : MessageReader("caffe2", request),
        has_image_(request.options["image_available"].boolean()),
        swap_(request.options["bgr"].boolean()),
        has_box_(request.options["bbox"].boolean()),
        label_type_(static_cast<LabelType>(request.options["label_type"].integer())),
        classes_(request.options["num_labels"].integer()),
        extras_(request.options["additional_inputs"].integer()) {
    require(request.options["label_type"].integer() >= 0 &&
                request.options["label_type"].integer() <= 4,
            "label_type must be from 0 to 4");
    require(classes_ > 0 && extras_ >= 0,
            "num_labels must be positive, and additional_inputs not negative");
    infer_schema(request.options);
  }

 private:
  Sample parse(std::string_view message) const override {
    Tensors tensors(message);
    Sample sample;
    if (has_image_) sample.append("image", tensors.next("image").image(swap_));
    if (label_type_ != LabelType::none) sample.append("label", label(tensors));
    for (std::int64_t i = 0; i < extras_; ++i)
      sample.append(fmt::format("extra_{}", i), tensors.next("extra input").numbers());
    if (has_box_) sample.append("bbox", tensors.next("box").numbers());
    return sample;
  }

  Tensor label(Tensors& tensors) const {
    const Tensor stored = tensors.next("label").numbers();
    const std::int64_t count = stored.shape()[0];
    const DType dtype = stored.dtype() == DType::int32 ? DType::int64 : stored.dtype();
    if (label_type_ == LabelType::dense) return stored.to(dtype);
    if (label_type_ == LabelType::single) {
      if (count != 1) fail<DataError>("its label has {} values: see label_type", count);
      return stored.to(dtype).reshaped({});
    }

    const bool is_weighted = label_type_ == LabelType::weighted_sparse;
    const Tensor weights = is_weighted
                               ? tensors.next("label's weights").numbers().to(DType::float32)
                               : Tensor::vector(std::vector(count, 1.0F));
    if (weights.shape()[0] != count)
      fail<DataError>("its label has {} classes and {} weights", count, weights.shape()[0]);
    const Tensor active = stored.to(DType::int64);
    const Tensor spread = Tensor::empty(DType::float32, {classes_});
    std::ranges::fill(spread.span<float>(), 0.0F);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t position = active.span<std::int64_t>()[i];
      if (position < 0 || position >= classes_)
        fail<DataError>("its label has class {}, but num_labels is {}", position, classes_);
      spread.span<float>()[position] = weights.span<float>()[i];
    }
    return is_weighted ? spread : spread.to(dtype);
  }

  bool has_image_;
  bool swap_;
  bool has_box_;
  LabelType label_type_;
  std::int64_t classes_;
  std::int64_t extras_;
};

}  // namespace

Format caffe2_format() {
  OptionTable options = caffe_options();
  options.insert(
      options.end(),
      {{"label_type", OptionType::integer, 0,
        "0 one value, 1 sparse, 2 dense, 3 weighted sparse, 4 none."},
       {"num_labels", OptionType::integer, 1, "The length of a sparse label's vector."},
       {"additional_inputs", OptionType::integer, 0, "Tensors after the label, as extra_0 and on."},
       {"bbox", OptionType::boolean, false,
        "The last tensor is a box: top, left, height, width."}});
  return {
      .name = "caffe2",
      .summary =
          "An LMDB of Caffe2's TensorProtos: the fields image and label, and perhaps extra_0... "
          "and bbox.",
      .options = options,
      .open = [](const OpenRequest& request) { return std::make_shared<Caffe2Reader>(request); },
      .claim =
          [](const Probe& probe) {
            return claim_by_first_value(
                probe, [](std::string_view value) { Tensors(value).next("image").image(false); });
          },
  };
}

}  // namespace feedline

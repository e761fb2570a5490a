#include <feedline/array.h>
#include <feedline/dataset.h>

#include "containers/array/npy.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/schema.h"

namespace feedline::array {
namespace {

media::StoredArray header_of(std::string_view file) {
  const media::StoredArray array =
      media::read_npy_header(std::ssize(file), media::reading_from(file));
  media::require_complete(array, std::ssize(file));
  return array;
}

class DecodeNpy final : public Op {
 public:
  DecodeNpy(Feature feature, bool has_feature)
      : feature_(std::move(feature)), has_feature_(has_feature) {}

  std::string describe() const override {
    return fmt::format("decode_npy({})", has_feature_ ? to_string(feature_) : "");
  }

  Feature output(const Feature& input) const override {
    require(input.dtype == DType::uint8 && input.shape.rank() == 1,
            "it needs a file's bytes, not {}", to_string(input));
    require(has_feature_, "inside another op it needs a feature");
    return feature_;
  }

  OpPtr specialized(const std::function<Dataset()>& make_input) const override {
    if (has_feature_) return nullptr;
    const Dataset input = make_input();
    DecodeNpy({}, true).output(input.schema().at(0).value);
    SchemaInference inference({});
    SchemaInference::probe(input.size(), [&](std::int64_t index) {
      const Tensor file = input[index].at(0).value;
      const media::StoredArray array =
          with_context(input.source(index), [&] { return header_of(as_text(file.bytes())); });
      inference.observe({{"array", Tensor(array.dtype, array.shape, {})}});
    });
    return std::make_shared<DecodeNpy>(
        input.size() > 0 ? inference.result()["array"] : Feature::bytes(), true);
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const std::string_view file = as_text(input.bytes());
    const media::StoredArray array = header_of(file);
    const bool converts = feature_.dtype != array.dtype && feature_.dtype != DType::any;
    const Tensor between = converts ? Tensor::empty(array.dtype, array.shape) : Tensor();
    media::read_region(array, media::Region::whole(array.shape), media::reading_from(file),
                       converts ? between.bytes() : output.allocate(array.dtype, array.shape));
    if (converts) output.set(between);
  }

 private:
  Feature feature_;
  bool has_feature_;
};

}  // namespace

OpPtr decode_npy(const std::optional<Feature>& feature) {
  return std::make_shared<DecodeNpy>(feature.value_or(Feature{}), feature.has_value());
}

}  // namespace feedline::array

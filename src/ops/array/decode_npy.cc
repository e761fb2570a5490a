#include <feedline/array.h>
#include <feedline/dataset.h>
#include <feedline/op_registry.h>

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

struct DecodeNpyOptions {
  std::optional<Feature> feature;
};

void require_file(const Feature& input) {
  require(input.dtype == DType::uint8 && input.shape.rank() == 1, "it needs a file's bytes, not {}",
          to_string(input));
}

class DecodeNpy final : public Op {
 public:
  explicit DecodeNpy(const DecodeNpyOptions& options)
      : feature_(options.feature.value_or(Feature{})), has_feature_(options.feature) {}

  Feature output(const Feature& input) const override {
    require_file(input);
    require(has_feature_, "inside another op it needs a feature");
    return feature_;
  }

  OpPtr specialized(const std::function<Dataset()>& make_input) const override {
    if (has_feature_) return nullptr;
    const Dataset input = make_input();
    require_file(input.schema().at(0).value);
    SchemaInference inference({});
    SchemaInference::probe(input.size(), [&](std::int64_t index) {
      const Tensor file = input[index].at(0).value;
      const media::StoredArray array =
          with_context(input.source(index), [&] { return header_of(as_text(file.bytes())); });
      inference.observe({{"array", Tensor(array.dtype, array.shape, {})}});
    });
    return decode_npy(input.size() > 0 ? inference.result()["array"] : Feature::bytes());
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

OpDefinition decode_npy_op() {
  using O = DecodeNpyOptions;
  return {.name = "array.decode_npy",
          .summary = "Decodes the array in the bytes of a .npy file.",
          .options = {{"feature", &O::feature, Value(),
                       "The arrays' type and shape. Without it, the first 100 samples decide."}},
          .factory = constructor<DecodeNpy, O>()};
}

OpPtr decode_npy(const std::optional<Feature>& feature) {
  return decode_npy_op().create_from(DecodeNpyOptions{feature});
}

}  // namespace feedline::array

#include <feedline/array.h>
#include <feedline/op_registry.h>

#include "containers/array/npy.h"
#include "core/bytes.h"
#include "ops/array/stored_array_op.h"

namespace feedline::array {
namespace {

media::StoredArray header_of(std::string_view file) {
  const media::StoredArray array =
      media::read_npy_header(std::ssize(file), media::reading_from(file));
  media::require_complete(array, std::ssize(file));
  return array;
}

class DecodeNpy final : public StoredArrayOp {
 public:
  using StoredArrayOp::StoredArrayOp;

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const std::string_view file = as_text(input.bytes());
    const media::StoredArray array = header_of(file);
    const DType wanted = output.feature().dtype;
    const bool converts = wanted != array.dtype && wanted != DType::any;
    const Tensor between = converts ? Tensor::empty(array.dtype, array.shape) : Tensor();
    media::read_region(array, media::Region::whole(array.shape), media::reading_from(file),
                       converts ? between.bytes() : output.allocate(array.dtype, array.shape));
    if (converts) output.set(between);
  }

 private:
  Tensor outline(std::string_view bytes) const override {
    const media::StoredArray array = header_of(bytes);
    return {array.dtype, array.shape, {}};
  }
  OpPtr with_feature(const Feature& feature) const override { return decode_npy(feature); }
};

}  // namespace

OpDefinition decode_npy_op() {
  using O = StoredArrayOptions;
  return {.name = "array.decode_npy",
          .summary = "Decodes the array in the bytes of a .npy file.",
          .options = {{"feature", &O::feature, Value(),
                       "The arrays' type and shape. Without it, the first 100 samples decide."}},
          .factory = constructor<DecodeNpy, O>()};
}

OpPtr decode_npy(const std::optional<Feature>& feature) {
  return decode_npy_op().create_from(StoredArrayOptions{feature});
}

}  // namespace feedline::array

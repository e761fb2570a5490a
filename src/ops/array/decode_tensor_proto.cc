#include <feedline/array.h>
#include <feedline/op_registry.h>

#include "containers/array/tensor_proto.h"
#include "core/bytes.h"
#include "ops/array/stored_array_op.h"

namespace feedline::array {
namespace {

class DecodeTensorProto final : public StoredArrayOp {
 public:
  using StoredArrayOp::StoredArrayOp;

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    output.set(media::parse_tensor_proto(as_text(input.bytes())));
  }

 private:
  Tensor outline(std::string_view bytes) const override { return media::parse_tensor_proto(bytes); }
  OpPtr with_feature(const Feature& feature) const override { return decode_tensor_proto(feature); }
};

}  // namespace

OpDefinition decode_tensor_proto_op() {
  using O = StoredArrayOptions;
  return {.name = "array.decode_tensor_proto",
          .summary = "Decodes the numbers that `tf.io.serialize_tensor` has written.",
          .options = {{"feature", &O::feature, Value(),
                       "The arrays' type and shape. Without it, the first 100 samples decide."}},
          .factory = constructor<DecodeTensorProto, O>()};
}

OpPtr decode_tensor_proto(const std::optional<Feature>& feature) {
  return decode_tensor_proto_op().create_from(StoredArrayOptions{feature});
}

}  // namespace feedline::array

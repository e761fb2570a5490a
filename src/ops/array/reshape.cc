#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "ops/array/rearrange.h"

namespace feedline::array {
namespace {

struct ReshapeOptions {
  Shape shape;
};

class Reshape final : public Op {
 public:
  explicit Reshape(const ReshapeOptions& options) : shape_(options.shape) {
    check_open_shape(shape_);
  }

  Feature output(const Feature& input) const override {
    require_array(input);
    return reshaped(input, input.shape.is_fixed() ? shape_for<OptionError>(input.shape) : shape_,
                    {}, "reshape");
  }
  Motion motion(const Feature& input) const override {
    return {.untracked = input.shape.rank() > 1};
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    std::ranges::copy(input.bytes(),
                      output.allocate(input.dtype(), shape_for<DataError>(input.shape())).begin());
  }

 private:
  template <class Failure>
  Shape shape_for(const Shape& before) const {
    const std::optional<Shape> after = with_elements(shape_, before.elements());
    if (!after) fail<Failure>("{} cannot become {}", to_string(before), to_string(shape_));
    return *after;
  }

  Shape shape_;
};

}  // namespace

OpDefinition reshape_op() {
  using O = ReshapeOptions;
  return {.name = "array.reshape",
          .summary = "Gives the elements another shape, in the same order.",
          .options =
              {{"shape", &O::shape, kRequired,
                "The result's shape. One extent may be -1 or None, and then takes what is left."}},
          .factory = constructor<Reshape, O>()};
}

OpPtr reshape(const Shape& shape) { return reshape_op().create_from(ReshapeOptions{shape}); }

}  // namespace feedline::array

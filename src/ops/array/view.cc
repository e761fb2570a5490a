#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "ops/array/rearrange.h"

namespace feedline::array {
namespace {

struct ViewOptions {
  DType dtype;
  Shape shape;
};

class View final : public Op {
 public:
  explicit View(const ViewOptions& options) : dtype_(options.dtype), shape_(options.shape) {
    require(item_size(dtype_) > 0 && dtype_ != DType::boolean, "cannot view bytes as {}",
            to_string(dtype_));
    check_open_shape(shape_);
  }

  Feature output(const Feature& input) const override {
    require_array(input);
    const auto item = static_cast<std::int64_t>(item_size(input.dtype));
    const Shape shape =
        input.is_fixed() ? shape_for<OptionError>(input.shape.elements() * item) : shape_;
    const Feature moved = reshaped(input, shape, {}, "view");
    return dtype_ == input.dtype ? moved : substituted(moved, dtype_, shape, "view");
  }
  Motion motion(const Feature& input) const override {
    return {.untracked = input.shape.rank() > 1};
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    std::ranges::copy(
        input.bytes(),
        output.allocate(dtype_, shape_for<DataError>(std::ssize(input.bytes()))).begin());
  }

 private:
  template <class Failure>
  Shape shape_for(std::int64_t bytes) const {
    const auto item = static_cast<std::int64_t>(item_size(dtype_));
    const std::optional<Shape> shape = with_elements(shape_, bytes / item);
    if (bytes % item != 0 || !shape)
      fail<Failure>("{} bytes cannot be viewed as {} {}", bytes, to_string(dtype_),
                    to_string(shape_));
    return *shape;
  }

  DType dtype_;
  Shape shape_;
};

}  // namespace

OpDefinition view_op() {
  using O = ViewOptions;
  return {.name = "array.view",
          .summary = "Takes an array's bytes as another type and shape.",
          .options =
              {{"dtype", &O::dtype, kRequired, "The result's type."},
               {"shape", &O::shape, Value::List{kVariable},
                "The result's shape. One extent may be -1 or None, and then takes what is left."}},
          .factory = constructor<View, O>()};
}

OpPtr view(DType dtype, const Shape& shape) {
  return view_op().create_from(ViewOptions{dtype, shape});
}

}  // namespace feedline::array

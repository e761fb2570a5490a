#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "core/strided.h"
#include "ops/array/rearrange.h"

namespace feedline::array {
namespace {

struct TransposeOptions {
  std::vector<int> axes;
};

class Transpose final : public Op {
 public:
  explicit Transpose(const TransposeOptions& options) : axes_(options.axes) {}

  Feature output(const Feature& input) const override {
    require_array(input);
    unsigned seen = 0;
    for (const int axis : axes_) seen |= 1U << checked_axis(axis, input.shape);
    require(axes_.empty() || (axes_.size() == input.shape.rank() && seen + 1 == 1U << axes_.size()),
            "axes must name each axis of {} once", to_string(input.shape));
    std::vector<AxisOrigin> origins;
    for (const std::int64_t axis : order(input.shape.rank()))
      origins.push_back({static_cast<std::size_t>(axis)});
    return reshaped(input, permuted(input.shape), origins, "transpose");
  }

  /// Only the channels may change places: the rows must stay just before the columns.
  Motion motion(const Feature& input) const override {
    const Shape axes = order(input.shape.rank());
    if (axes.rank() < 2 || std::ranges::is_sorted(axes)) return {};
    if (axes.rank() > 2 && input.layout != Layout::none)
      return {.untracked = output(input).layout == Layout::none};
    return {.untracked = axes != Shape{1, 2, 0} && axes != Shape{2, 0, 1}};
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    write_strided(input, 0, permuted(input.shape()),
                  permuted(dense_strides(input.shape(), item_size(input.dtype()))), output);
  }

 private:
  Shape order(std::size_t rank) const {
    Shape axes;
    for (std::int64_t axis = 0; axes.rank() < rank; ++axis) axes.push_back(axis);
    return permuted(axes);
  }

  Shape permuted(const Shape& shape) const {
    Shape result;
    for (const int axis : axes_) result.push_back(shape[checked_axis(axis, shape)]);
    return axes_.empty() ? reversed(shape) : result;
  }

  std::vector<int> axes_;
};

}  // namespace

OpDefinition transpose_op() {
  using O = TransposeOptions;
  return {.name = "array.transpose",
          .summary = "Reorders the axes.",
          .options = {{"axes", &O::axes, Value(),
                       "For each axis of the result, the input's. By default they are reversed."}},
          .factory = constructor<Transpose, O>()};
}

OpPtr transpose(const std::vector<int>& axes) {
  return transpose_op().create_from(TransposeOptions{axes});
}

}  // namespace feedline::array

#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "ops/array/rearrange.h"

namespace feedline::array {
namespace {

struct SqueezeOptions {
  std::optional<int> axis;
};

class Squeeze final : public Op {
 public:
  explicit Squeeze(const SqueezeOptions& options) : axis_(options.axis) {}

  Feature output(const Feature& input) const override {
    require_array(input);
    const std::int64_t extent = axis_ ? input.shape[checked_axis(*axis_, input.shape)] : 1;
    require(extent == 1 || extent == kVariable, "that axis is {} long", extent);
    const std::vector<AxisOrigin> kept = kept_axes(input.shape);
    Feature image = input;
    if (drops_only_channel(input)) {
      image.shape = {input.shape[0], input.shape[1]};
      return elementwise(image, input.dtype);
    }
    image.layout = Layout::none;
    return reshaped(image, shape_of(input.shape, kept), kept, "squeeze");
  }

  Motion motion(const Feature& input) const override {
    return {.untracked = input.shape.rank() > 1 && !drops_only_channel(input) &&
                         kept_axes(input.shape).size() < input.shape.rank()};
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const Shape shape = shape_of(input.shape(), kept_axes(input.shape()));
    if (shape.rank() != output.feature().shape.rank()) {
      fail<DataError>("its shape {} has a 1 that the schema lacks: give axis",
                      to_string(input.shape()));
    }
    if (shape.elements() != input.shape().elements())
      fail<DataError>("axis {} of {} is not 1 long", axis_.value_or(0), to_string(input.shape()));
    std::ranges::copy(input.bytes(), output.allocate(input.dtype(), shape).begin());
  }

 private:
  std::vector<AxisOrigin> kept_axes(const Shape& shape) const {
    std::vector<AxisOrigin> kept;
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      if (axis_ ? axis != checked_axis(*axis_, shape) : shape[axis] != 1) kept.push_back({axis});
    }
    return kept;
  }

  static Shape shape_of(const Shape& shape, const std::vector<AxisOrigin>& kept) {
    Shape result;
    for (const AxisOrigin& origin : kept) result.push_back(shape[origin.axis]);
    return result;
  }

  /// An image or a mask then still is one.
  bool drops_only_channel(const Feature& input) const {
    const std::vector<AxisOrigin> kept = kept_axes(input.shape);
    const bool has_channels_last = input.layout == Layout::hwc || input.layout == Layout::none;
    return has_channels_last && input.shape.rank() == 3 && kept.size() == 2 && kept[1].axis == 1;
  }

  std::optional<int> axis_;
};

}  // namespace

OpDefinition squeeze_op() {
  using O = SqueezeOptions;
  return {
      .name = "array.squeeze",
      .summary = "Removes axes of length 1, such as the channel of a decoded mask.",
      .options = {{"axis", &O::axis, Value(), "The axis to remove. By default, all of length 1."}},
      .factory = constructor<Squeeze, O>()};
}

OpPtr squeeze(std::optional<int> axis) { return squeeze_op().create_from(SqueezeOptions{axis}); }

}  // namespace feedline::array

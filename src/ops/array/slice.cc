#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "core/strided.h"
#include "media/image/feature.h"
#include "ops/array/rearrange.h"

namespace feedline::array {
namespace {

class Slice final : public Op {
 public:
  explicit Slice(const SliceOptions& options) : options_(options) {
    require(options.step != 0 && options.step > INT32_MIN && options.step < INT32_MAX,
            "step must not be 0, or huge");
  }

  Feature output(const Feature& input) const override {
    require_array(input);
    const std::size_t axis = checked_axis(options_.axis, input.shape);
    Shape shape = input.shape;
    if (shape[axis] != kVariable) shape[axis] = resolve(shape[axis]).second;
    std::vector<AxisOrigin> origins(shape.rank());
    for (std::size_t i = 0; i < origins.size(); ++i) origins[i].axis = i;
    origins[axis] = {axis, options_.start.value_or(0), options_.step, is_whole(input.shape[axis])};
    return reshaped(input, shape, origins, "slice");
  }

  Motion motion(const Feature& input) const override {
    const std::size_t axis = checked_axis(options_.axis, input.shape);
    return {.untracked = may_be_spatial(input, axis) && !is_whole(input.shape[axis])};
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const std::size_t axis = checked_axis(options_.axis, input.shape());
    Shape shape = input.shape();
    Shape strides = dense_strides(shape, item_size(input.dtype()));
    const auto [first, count] = resolve(shape[axis]);
    const std::int64_t offset = first * strides[axis];
    shape[axis] = count;
    strides[axis] *= options_.step;
    write_strided(input, offset, shape, strides, output);
  }

 private:
  bool is_whole(std::int64_t extent) const {
    if (options_.step != 1) return false;
    return extent == kVariable ? options_.start.value_or(0) == 0 && !options_.stop
                               : resolve(extent).second == extent;
  }

  /// The first position and their number.
  std::pair<std::int64_t, std::int64_t> resolve(std::int64_t extent) const {
    const std::int64_t step = options_.step;
    const std::int64_t low = step > 0 ? 0 : -1;
    const auto place = [&](std::optional<std::int64_t> bound, std::int64_t otherwise) {
      return bound ? std::clamp(*bound < 0 ? *bound + extent : *bound, low, extent + low)
                   : otherwise;
    };
    const std::int64_t start = place(options_.start, step > 0 ? 0 : extent - 1);
    const std::int64_t stop = place(options_.stop, step > 0 ? extent : -1);
    return {start, std::max<std::int64_t>(0, (stop - start + step - (step > 0 ? 1 : -1)) / step)};
  }

  SliceOptions options_;
};

}  // namespace

OpDefinition slice_op() {
  using O = SliceOptions;
  return {.name = "array.slice",
          .summary = "Takes Python's `start:stop:step` along one axis.",
          .options = {{"start", &O::start, Value(),
                       "The first position. A negative one counts from the end."},
                      {"stop", &O::stop, Value(),
                       "The position before which it stops. A negative one counts from the end."},
                      {"step", &O::step, 1,
                       "The distance between positions. A negative one goes backwards."},
                      {"axis", &O::axis, 0, "The axis. A negative one counts from the last."}},
          .factory = constructor<Slice, O>()};
}

OpPtr slice(const SliceOptions& options) { return slice_op().create_from(options); }

}  // namespace feedline::array

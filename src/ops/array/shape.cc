// The ops that rearrange elements.

#include <feedline/array.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "core/strided.h"
#include "media/image/feature.h"

namespace feedline::array {
namespace {

void require_array(const Feature& input) {
  require(!is_string(input.dtype), "it needs an array, not {}", to_string(input));
}

std::size_t checked_axis(int axis, const Shape& shape) {
  const auto rank = static_cast<int>(shape.rank());
  require(axis >= -rank && axis < rank, "an array of {} has no axis {}", to_string(shape), axis);
  return axis < 0 ? axis + rank : axis;
}

void write_strided(const Tensor& input, std::int64_t offset, const Shape& shape,
                   const Shape& strides, Slot& output) {
  const std::size_t item = item_size(input.dtype());
  std::byte* out = output.allocate(input.dtype(), shape).data();
  if (shape.elements() > 0)
    copy_strided(shape, item, input.data() + offset, strides, out, dense_strides(shape, item));
}

class View final : public Op {
 public:
  View(DType dtype, const Shape& shape) : dtype_(dtype), shape_(shape) {
    require(item_size(dtype) > 0 && dtype != DType::boolean, "cannot view bytes as {}",
            to_string(dtype));
    require(std::ranges::count(shape, kVariable) <= 1 &&
                std::ranges::all_of(shape, [](auto extent) { return extent >= kVariable; }),
            "at most one extent of {} may be open", to_string(shape));
  }

  std::string describe() const override {
    return fmt::format("view('{}', {})", to_string(dtype_), to_string(shape_));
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
    Shape shape = shape_;
    if (const auto* open = std::ranges::find(shape_, kVariable); open != shape_.end()) {
      std::int64_t& extent = shape[open - shape_.begin()] = 1;
      extent = bytes / item / std::max<std::int64_t>(shape.elements(), 1);
    }
    if (bytes % item != 0 || shape.elements() != bytes / item)
      fail<Failure>("{} bytes cannot be viewed as {} {}", bytes, to_string(dtype_),
                    to_string(shape_));
    return shape;
  }

  DType dtype_;
  Shape shape_;
};

class Slice final : public Op {
 public:
  explicit Slice(const SliceOptions& options) : options_(options) {
    require(options.step != 0 && options.step > INT32_MIN && options.step < INT32_MAX,
            "step must not be 0, or huge");
  }

  std::string describe() const override {
    const auto show = [](std::optional<std::int64_t> bound) {
      return bound ? std::to_string(*bound) : "None";
    };
    return fmt::format("slice({}, {}, {}, axis={})", show(options_.start), show(options_.stop),
                       options_.step, options_.axis);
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

class Transpose final : public Op {
 public:
  explicit Transpose(std::vector<int> axes) : axes_(std::move(axes)) {}

  std::string describe() const override {
    return fmt::format("transpose([{}])", fmt::join(axes_, ", "));
  }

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

OpPtr view(DType dtype, const Shape& shape) { return std::make_shared<View>(dtype, shape); }

OpPtr slice(const SliceOptions& options) { return std::make_shared<Slice>(options); }

OpPtr transpose(const std::vector<int>& axes) { return std::make_shared<Transpose>(axes); }

}  // namespace feedline::array

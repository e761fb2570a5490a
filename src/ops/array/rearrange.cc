#include "ops/array/rearrange.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/strided.h"

namespace feedline::array {

void require_array(const Feature& input) {
  require(!is_string(input.dtype), "it needs an array, not {}", to_string(input));
}

std::size_t checked_axis(int axis, const Shape& shape) {
  const auto rank = static_cast<int>(shape.rank());
  require(axis >= -rank && axis < rank, "an array of {} has no axis {}", to_string(shape), axis);
  return axis < 0 ? axis + rank : axis;
}

void check_open_shape(const Shape& shape) {
  require(std::ranges::count(shape, kVariable) <= 1 &&
              std::ranges::all_of(shape, [](auto extent) { return extent >= kVariable; }),
          "at most one extent of {} may be open", to_string(shape));
}

std::optional<Shape> with_elements(Shape shape, std::int64_t elements) {
  if (const auto* open = std::ranges::find(std::as_const(shape), kVariable); open != shape.end()) {
    std::int64_t& extent = shape[open - shape.begin()] = 1;
    extent = elements / std::max<std::int64_t>(shape.elements(), 1);
  }
  return shape.elements() == elements ? std::optional(shape) : std::nullopt;
}

void write_strided(const Tensor& input, std::int64_t offset, const Shape& shape,
                   const Shape& strides, Slot& output) {
  const std::size_t item = item_size(input.dtype());
  std::byte* out = output.allocate(input.dtype(), shape).data();
  if (shape.elements() > 0)
    copy_strided(shape, item, input.data() + offset, strides, out, dense_strides(shape, item));
}

}  // namespace feedline::array

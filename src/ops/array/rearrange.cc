#include "ops/array/rearrange.h"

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

void write_strided(const Tensor& input, std::int64_t offset, const Shape& shape,
                   const Shape& strides, Slot& output) {
  const std::size_t item = item_size(input.dtype());
  std::byte* out = output.allocate(input.dtype(), shape).data();
  if (shape.elements() > 0)
    copy_strided(shape, item, input.data() + offset, strides, out, dense_strides(shape, item));
}

}  // namespace feedline::array

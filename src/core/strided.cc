#include "core/strided.h"

#include <algorithm>
#include <cstring>

namespace feedline {
namespace {

struct Copy {
  const Shape& shape;
  const Shape& from_strides;
  const Shape& into_strides;
  /// The axes from here on are dense on both sides, and are copied as one run.
  std::size_t dense_axis;
  std::size_t run_bytes;

  /// A known size lets the compiler inline the copy; 0 stands for any.
  template <std::size_t kBytes>
  void along(std::size_t axis, const std::byte* from, std::byte* into) const {
    const std::int64_t from_step = from_strides[axis];
    const std::int64_t into_step = into_strides[axis];
    for (std::int64_t i = 0, count = shape[axis]; i < count; ++i) {
      if (axis + 1 < dense_axis) {
        along<kBytes>(axis + 1, from + (i * from_step), into + (i * into_step));
      } else {
        std::memcpy(into + (i * into_step), from + (i * from_step),
                    kBytes > 0 ? kBytes : run_bytes);
      }
    }
  }
};

}  // namespace

Shape dense_strides(const Shape& shape, std::size_t item_bytes) {
  Shape strides = shape;
  // Unsigned, since the extents beside a zero may be anything.
  for (std::size_t axis = shape.rank(), step = item_bytes; axis-- > 0; step *= shape[axis]) {
    strides[axis] = static_cast<std::int64_t>(step);
  }
  return strides;
}

Shape reversed(const Shape& shape) {
  Shape result;
  for (std::size_t axis = shape.rank(); axis-- > 0;) result.push_back(shape[axis]);
  return result;
}

void copy_strided(const Shape& shape, std::size_t item_bytes, const std::byte* from,
                  const Shape& from_strides, std::byte* into, const Shape& into_strides) {
  if (shape.elements() == 0) return;
  Copy copy{shape, from_strides, into_strides, shape.rank(), item_bytes};
  const auto is_dense = [&](std::size_t axis) {
    return from_strides[axis] == into_strides[axis] &&
           from_strides[axis] == static_cast<std::int64_t>(copy.run_bytes);
  };
  while (copy.dense_axis > 0 && is_dense(copy.dense_axis - 1))
    copy.run_bytes *= shape[--copy.dense_axis];
  if (copy.dense_axis == 0) {
    std::memcpy(into, from, copy.run_bytes);
    return;
  }
  switch (copy.run_bytes) {
    case 1: return copy.along<1>(0, from, into);
    case 2: return copy.along<2>(0, from, into);
    case 4: return copy.along<4>(0, from, into);
    case 8: return copy.along<8>(0, from, into);
    default: return copy.along<0>(0, from, into);
  }
}

void fill_with(std::span<std::byte> out, std::span<const std::byte> item) {
  if (out.empty()) return;
  std::ranges::copy(item, out.begin());
  for (std::size_t done = item.size(); done < out.size(); done *= 2) {
    std::copy_n(out.data(), std::min(done, out.size() - done), out.data() + done);
  }
}

}  // namespace feedline

#include "media/array/rearrange.h"

#include <algorithm>

#include "core/strided.h"

namespace feedline::media {
namespace {

Shape repeated(std::int64_t value, std::size_t rank) {
  Shape result;
  while (result.rank() < rank) result.push_back(value);
  return result;
}

Shape strides_of(const Tensor& array) {
  return dense_strides(array.shape(), item_size(array.dtype()));
}

std::byte* element_at(const Tensor& array, const Shape& position) {
  const Shape strides = strides_of(array);
  std::byte* element = array.data();
  for (std::size_t axis = 0; axis < position.rank(); ++axis)
    element += position[axis] * strides[axis];
  return element;
}

Tensor gathered(const Tensor& array, const Shape& start, const Shape& shape, const Shape& strides) {
  Tensor result = Tensor::empty(array.dtype(), shape);
  if (shape.elements() == 0) return result;
  copy_strided(shape, item_size(array.dtype()), element_at(array, start), strides, result.data(),
               strides_of(result));
  return result;
}

}  // namespace

Window Window::whole(const Shape& shape) { return {repeated(0, shape.rank()), shape}; }

bool Window::lies_within(const Shape& shape) const {
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (start[axis] < 0 || start[axis] + size[axis] > shape[axis]) return false;
  }
  return true;
}

Window Window::clipped(const Shape& shape) const {
  Window part = *this;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    const auto inside = [&](std::int64_t at) {
      return std::clamp<std::int64_t>(at, 0, shape[axis]);
    };
    part.start[axis] = inside(start[axis]);
    part.size[axis] = inside(start[axis] + size[axis]) - part.start[axis];
  }
  return part;
}

Tensor cut(const Tensor& array, const Window& window, const Tensor& fill) {
  if (window.lies_within(array.shape()))
    return gathered(array, window.start, window.size, strides_of(array));
  Tensor result = Tensor::empty(array.dtype(), window.size);
  assign(result, Window::whole(window.size), fill);
  const Window part = window.clipped(array.shape());
  if (part.size.elements() == 0) return result;
  Shape place = part.start;
  for (std::size_t axis = 0; axis < place.rank(); ++axis) place[axis] -= window.start[axis];
  copy_strided(part.size, item_size(array.dtype()), element_at(array, part.start),
               strides_of(array), element_at(result, place), strides_of(result));
  return result;
}

void assign(const Tensor& array, const Window& window, const Tensor& values) {
  if (window.size.elements() == 0) return;
  // The values are the last axes of the array, or one value: they repeat from end to end.
  const bool tiles = std::ranges::equal(
      reversed(values.shape()), std::span(reversed(array.shape()).begin(), values.shape().rank()));
  if (window.size == array.shape() && (tiles || values.shape().elements() == 1))
    return fill_with(array.bytes(), values.bytes());
  Shape strides = strides_of(values);
  for (std::size_t axis = 0; axis < strides.rank(); ++axis) {
    if (values.shape()[axis] == 1) strides[axis] = 0;
  }
  while (strides.rank() < window.size.rank()) strides = strides.with_front(0);
  copy_strided(window.size, item_size(array.dtype()), values.data(), strides,
               element_at(array, window.start), strides_of(array));
}

Tensor strided(const Tensor& array, const Window& window, const Shape& steps) {
  Shape strides = strides_of(array);
  for (std::size_t axis = 0; axis < strides.rank(); ++axis) strides[axis] *= steps[axis];
  return gathered(array, window.start, window.size, strides);
}

Tensor flipped(const Tensor& array, std::span<const std::size_t> axes) {
  Window window = Window::whole(array.shape());
  Shape steps = repeated(1, window.size.rank());
  for (const std::size_t axis : axes) {
    window.start[axis] = window.size[axis] - 1;
    steps[axis] = -1;
  }
  return strided(array, window, steps);
}

Tensor permuted(const Tensor& array, std::span<const std::size_t> order) {
  const Shape own = strides_of(array);
  Shape shape;
  Shape strides;
  for (const std::size_t axis : order) {
    shape.push_back(array.shape()[axis]);
    strides.push_back(own[axis]);
  }
  return gathered(array, {}, shape, strides);
}

}  // namespace feedline::media

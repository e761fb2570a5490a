#pragma once

#include <feedline/tensor.h>

#include <cstddef>
#include <span>

// Moves the elements of an array. Each result is in new memory.

namespace feedline::media {

/// A box in an array, which may reach outside it.
struct Window {
  static Window whole(const Shape& shape);

  bool lies_within(const Shape& shape) const;
  /// The part that lies within an array of `shape`.
  Window clipped(const Shape& shape) const;

  Shape start;
  Shape size;
};

/// What lies outside `array` is `fill`, which has its type and is broadcast.
Tensor cut(const Tensor& array, const Window& window, const Tensor& fill);

/// Writes `values`, broadcast, to a window that lies within `array`.
void assign(const Tensor& array, const Window& window, const Tensor& values);

/// Takes `window.size` elements on each axis, from `window.start` on and `steps` apart. All of them
/// must lie within the array.
Tensor strided(const Tensor& array, const Window& window, const Shape& steps);

Tensor flipped(const Tensor& array, std::span<const std::size_t> axes);

/// Axis i of the result is axis `order[i]` of the array.
Tensor permuted(const Tensor& array, std::span<const std::size_t> order);

}  // namespace feedline::media

#pragma once

#include <cstddef>

#include "containers/array/boxes.h"

namespace feedline::arrays {

/// Copies a box of elements of 1, 2, 4, 8 or 16 bytes. It is quick for short rows that lie apart,
/// for reversed rows and for a transposition. A stride of 0 in `strides` repeats an element.
void copy_box(const Shape& shape, std::size_t item_bytes, const std::byte* from,
              const Shape& strides, const Target& target);

/// The strides that repeat `value` over `shape`. It is one element, or all of the last axis.
Shape repeating_strides(const Shape& shape, const Tensor& value);
/// Writes it so.
void fill_box(const Shape& shape, const Tensor& value, const Target& target);

}  // namespace feedline::arrays

#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "compat/dali/operator.h"

namespace feedline::compat::dali {

/// Its left and top, and its right and bottom.
struct Box {
  std::array<float, 2> low;
  std::array<float, 2> high;

  float side(std::size_t axis) const { return high[axis] - low[axis]; }
  float center(std::size_t axis) const { return (low[axis] + high[axis]) / 2; }
  float area() const { return side(0) * side(1); }

  float shared_area(const Box& other) const {
    const auto shared = [&](std::size_t axis) {
      return std::max(
          0.0F, std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]));
    };
    return shared(0) * shared(1);
  }

  float intersection_over_union(const Box& other) const {
    const float shared = shared_area(other);
    return shared == 0 ? 0 : shared / (area() + other.area() - shared);
  }
};

/// The boxes of a float32 array. Each is four numbers: two corners, or a corner and the size.
std::vector<Box> read_boxes(const Tensor& array, bool has_corners);

/// The inverse, as (boxes, 4).
Tensor write_boxes(const std::vector<Box>& boxes, bool has_corners);

/// Throws an OptionError unless `read_boxes` can take it.
void require_boxes(const Type& type);

/// Throws a DataError unless `labels` has a row for each of `count` boxes.
void require_label_rows(const Tensor& labels, std::size_t count);

}  // namespace feedline::compat::dali

#pragma once

#include <feedline/schema.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "containers/array/stored.h"

// The arithmetic of boxes in arrays.

namespace feedline::arrays {

using media::Region;

/// Where elements are written. Strides are in bytes, and may be negative.
struct Target {
  static Target dense(std::byte* data, const Shape& shape, std::size_t item_bytes);

  /// The target of `part`, if this is that of `box`.
  Target within(const Region& box, const Region& part) const;
  /// Whether a box of `shape` lies in it without gaps, in C order.
  bool is_dense(const Shape& shape, std::size_t item_bytes) const;

  std::byte* data;
  Shape strides;
};

std::int64_t offset_of(const Shape& position, const Shape& strides);

/// What two boxes share. An extent is 0 where they do not meet.
Region intersection(const Region& a, const Region& b);

/// The positions of the cells of shape `cell` that a box touches. It starts at no negative place.
Region cells_touching(const Region& box, const Shape& cell);
/// The elements of the cell at `position`.
Region cell_at(const Shape& position, const Shape& cell);

/// Calls `visit` with each position of a box, in C order.
template <class Visit>
void for_each_position(const Region& box, const Visit& visit) {
  Shape position = box.start;
  for (std::int64_t left = box.shape.elements(); left > 0; --left) {
    visit(position);
    for (std::size_t axis = position.rank(); axis-- > 0;) {
      if (++position[axis] < box.start[axis] + box.shape[axis]) break;
      position[axis] = box.start[axis];
    }
  }
}

/// The shape of a crop or a tile, as the user gives it: extents for the last axes of an array, of
/// which kVariable takes a whole one. An array with fewer axes lacks whole ones at either end.
class TileShape {
 public:
  /// Throws an OptionError unless it cuts an axis, and all extents are positive.
  explicit TileShape(const Shape& shape);

  /// Of the axes that are cut.
  const Shape& extents() const { return extents_; }
  /// Those axes in an array of `rank`. None if it has too few.
  std::optional<Shape> find_axes(std::size_t rank) const;
  /// The same, but throws an `E`.
  template <class E>
  Shape axes(const Shape& array) const {
    if (const std::optional<Shape> found = find_axes(array.rank())) return *found;
    throw E("an array of " + to_string(array) + " has too few axes for " + to_string(shape_));
  }

  /// What is left of `input` in a tile. `step` names what cuts it. Throws an OptionError.
  Feature feature(const Feature& input, std::string_view step) const;
  /// The tile at `start`, which has a number for each axis that is cut.
  Region at(const Shape& start, const Shape& array) const;

 private:
  Shape shape_;
  Shape extents_;
  /// Where in `shape_` those are.
  Shape places_;
};

/// The extents of `shape` on `axes`.
Shape pick(const Shape& shape, const Shape& axes);

}  // namespace feedline::arrays

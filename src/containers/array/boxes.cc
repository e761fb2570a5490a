#include "containers/array/boxes.h"

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "core/strided.h"

namespace feedline::arrays {

Target Target::dense(std::byte* data, const Shape& shape, std::size_t item_bytes) {
  return {data, dense_strides(shape, item_bytes)};
}

Target Target::within(const Region& box, const Region& part) const {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < strides.rank(); ++axis)
    offset += (part.start[axis] - box.start[axis]) * strides[axis];
  return {data + offset, strides};
}

bool Target::is_dense(const Shape& shape, std::size_t item_bytes) const {
  auto step = static_cast<std::int64_t>(item_bytes);
  for (std::size_t axis = shape.rank(); axis-- > 0; step *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != step) return false;
  }
  return true;
}

std::int64_t offset_of(const Shape& position, const Shape& strides) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < position.rank(); ++axis)
    offset += position[axis] * strides[axis];
  return offset;
}

Region intersection(const Region& a, const Region& b) {
  Region both = a;
  for (std::size_t axis = 0; axis < a.shape.rank(); ++axis) {
    const std::int64_t end = std::min(a.start[axis] + a.shape[axis], b.start[axis] + b.shape[axis]);
    both.start[axis] = std::max(a.start[axis], b.start[axis]);
    both.shape[axis] = std::max<std::int64_t>(end - both.start[axis], 0);
  }
  return both;
}

Region cells_touching(const Region& box, const Shape& cell) {
  Region cells = box;
  for (std::size_t axis = 0; axis < cell.rank(); ++axis) {
    cells.start[axis] = box.start[axis] / cell[axis];
    if (box.shape[axis] == 0) continue;
    const std::int64_t last = (box.start[axis] + box.shape[axis] - 1) / cell[axis];
    cells.shape[axis] = last - cells.start[axis] + 1;
  }
  return cells;
}

Region cell_at(const Shape& position, const Shape& cell) {
  Region region{position, cell};
  for (std::size_t axis = 0; axis < cell.rank(); ++axis) region.start[axis] *= cell[axis];
  return region;
}

TileShape::TileShape(const Shape& shape) : shape_(shape) {
  for (std::size_t place = 0; place < shape.rank(); ++place) {
    if (shape[place] == kVariable) continue;
    require(shape[place] > 0 && shape[place] <= INT32_MAX,
            "the extents of {} must be positive, and not huge", to_string(shape));
    extents_.push_back(shape[place]);
    places_.push_back(static_cast<std::int64_t>(place));
  }
  require(extents_.rank() > 0, "the shape {} cuts no axis", to_string(shape));
}

std::optional<Shape> TileShape::find_axes(std::size_t rank) const {
  const auto own = static_cast<std::int64_t>(rank);
  const std::int64_t shift = std::max(own - static_cast<std::int64_t>(shape_.rank()), -places_[0]);
  Shape axes;
  for (const std::int64_t place : places_) axes.push_back(place + shift);
  return axes[axes.rank() - 1] < own ? std::optional(axes) : std::nullopt;
}

Feature TileShape::feature(const Feature& input, std::string_view step) const {
  std::vector<AxisOrigin> origins(input.shape.rank());
  for (std::size_t axis = 0; axis < origins.size(); ++axis) origins[axis].axis = axis;
  for (const std::int64_t axis : axes<OptionError>(input.shape))
    origins[axis] = {.axis = origins[axis].axis, .start = kVariable, .is_whole = false};
  return reshaped(input, at(extents_, input.shape).shape, origins, step);
}

Region TileShape::at(const Shape& start, const Shape& array) const {
  Region tile = Region::whole(array);
  const Shape cut = axes<DataError>(array);
  for (std::size_t nth = 0; nth < cut.rank(); ++nth) {
    tile.start[cut[nth]] = start[nth];
    tile.shape[cut[nth]] = extents_[nth];
  }
  return tile;
}

Shape pick(const Shape& shape, const Shape& axes) {
  Shape picked;
  for (const std::int64_t axis : axes) picked.push_back(shape[axis]);
  return picked;
}

}  // namespace feedline::arrays

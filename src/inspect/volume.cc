#include "inspect/volume.h"

#include <algorithm>

#include "containers/array/foreground.h"
#include "inspect/annotations.h"
#include "inspect/panels.h"

namespace feedline::inspect {
namespace {

constexpr std::int64_t kShortestEdge = 8;
constexpr std::size_t kVolumeAxes = 3;

/// The array at one index of an axis, which it then lacks.
Tensor slice_at(const Tensor& array, std::size_t axis, std::int64_t index) {
  arrays::Region box = arrays::Region::whole(array.shape());
  box.start[axis] = index;
  box.shape[axis] = 1;
  Shape rest;
  for (std::size_t other = 0; other < box.shape.rank(); ++other) {
    if (other != axis) rest.push_back(box.shape[other]);
  }
  return arrays::in_memory(array)->read(box).reshaped(rest);
}

Shape meeting_point(const Shape& volume, const Tensor& mask) {
  const Shape middle{volume[0] / 2, volume[1] / 2, volume[2] / 2};
  Random random(0);
  return mask ? arrays::draw_foreground(arrays::ArrayView(arrays::in_memory(mask)), random)
                    .value_or(middle)
              : middle;
}

}  // namespace

Tensor as_volume(const Tensor& array) {
  Shape shape;
  for (const std::int64_t extent : array.shape()) {
    if (extent != 1) shape.push_back(extent);
  }
  if (array.dtype() > DType::float64 || shape.elements() == 0) return {};
  Tensor volume = array.reshaped(shape);
  if (shape.rank() == kVolumeAxes + 1 && std::ranges::count(shape, 3) == 0)
    volume = slice_at(volume, shape[0] <= shape[kVolumeAxes] ? 0 : kVolumeAxes, 0);
  const bool fits =
      volume.shape().rank() == kVolumeAxes && std::ranges::min(volume.shape()) >= kShortestEdge;
  return fits ? volume : Tensor();
}

bool marks_regions(std::string_view field) {
  return is_mask(field) || field.find("label") != std::string_view::npos ||
         field.starts_with("seg");
}

Surface draw_slices(const Tensor& volume, const Tensor& mask, int size) {
  const Shape point = meeting_point(volume.shape(), mask);
  Surface row({size, (3 * size) + (2 * kGap)}, kBackground);
  for (std::size_t axis = 0; axis < kVolumeAxes; ++axis) {
    const Tensor slice = slice_at(volume, axis, point[axis]);
    Surface panel = draw_image(slice.reshaped({slice.shape()[0], slice.shape()[1], 1}), size);
    if (mask)
      annotate(panel, slice.shape(), {{"mask", {}}},
               {{Kind::array, slice_at(mask, axis, point[axis])}}, {});
    row.paste(panel, 0, static_cast<int>(axis) * (size + kGap));
  }
  return row;
}

}  // namespace feedline::inspect

#pragma once

#include <feedline/tensor.h>

#include <string_view>

#include "inspect/surface.h"

namespace feedline::inspect {

/// The three long axes of an array of real numbers, at its first channel. Null if it is no volume,
/// or may be a clip in colour.
Tensor as_volume(const Tensor& array);

/// Whether a field is named as one that marks regions of a volume.
bool marks_regions(std::string_view field);

/// A slice across each axis, side by side. `mask` is null or has the volume's shape. It is drawn
/// over the slices, which then meet in the region that it marks, and otherwise in the middle.
Surface draw_slices(const Tensor& volume, const Tensor& mask, int size);

}  // namespace feedline::inspect

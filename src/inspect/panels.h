#pragma once

#include "inspect/contents.h"
#include "inspect/surface.h"

// Each draws one field of a sample. `size` is an image's longer side.

namespace feedline::inspect {

inline constexpr int kGap = 12;

/// The width of four images side by side.
constexpr int strip_width(int size) { return (4 * size) + (3 * kGap); }

Surface draw_image(const Tensor& image, int size);
Surface draw_strip(const Tensor& clip, int size);
/// The values along the first axis: over their range, which for audio is symmetric.
Surface draw_curve(const Content& content, int size);

}  // namespace feedline::inspect

#pragma once

#include <optional>

#include "media/image/warp.h"

namespace feedline::media {

/// Warps an HWC image that is not empty, by nearest or bilinear sampling. What lies outside it is
/// `fill`, or without one the nearest pixel. The result is uint8 for pixels that can be warped
/// quickly, and otherwise float64.
Tensor warp_with_border(const Tensor& image, const Affine& map, Size size, bool is_bilinear,
                        std::optional<double> fill);

}  // namespace feedline::media

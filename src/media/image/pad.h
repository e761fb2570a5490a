#pragma once

#include <vector>

#include "media/image/pixels.h"

namespace feedline::media {

/// The position in [0, length) that `mode` shows at `position`; -1 for the constant.
int fold_inside(int position, int length, image::PaddingMode mode);

/// The bytes of one pixel with the levels of `fill`.
std::vector<std::uint8_t> fill_pixel(const image::Fill& fill, int channels, DType dtype);
/// The same for a whole row of an image.
std::vector<std::uint8_t> fill_row(const image::Fill& fill, const Pixels& like);

/// Writes `source` with its first pixel at (`top`, `left`) of `out`, and fills in the rest.
void pad(const Pixels& source, int top, int left, image::PaddingMode mode, const image::Fill& fill,
         const Pixels& out);

}  // namespace feedline::media

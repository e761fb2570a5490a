#pragma once

#include <feedline/tensor.h>

#include "media/image/taps.h"

namespace feedline::media {

/// Applies `taps` along one axis, in float32. Taps that only pick elements keep the array's type,
/// so that labels stay exact.
Tensor filter_axis(const Tensor& array, std::size_t axis, const Taps& taps);

}  // namespace feedline::media

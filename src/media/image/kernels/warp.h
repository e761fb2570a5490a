#pragma once

#include <array>
#include <cstdint>

// The SIMD kernel behind `warp_with_border`. It picks the best instruction set at run time, and
// gives the same bytes on all of them.

namespace feedline::media::kernels {

/// Rows are computed in whole vectors, so an output needs room for this many more pixels.
inline constexpr int kWarpSlack = 16;

/// A straight line through an image whose pixels are words, with a byte for each channel.
struct WarpLine {
  /// Has a border of one pixel, which stands for everything outside. It has under 2^31 pixels.
  const std::int32_t* source;
  /// Without the border.
  int height;
  int width;
  /// x and y of the first point, and from each to the next. Pixels' centres are at halves.
  std::array<float, 2> start;
  std::array<float, 2> step;
  bool is_bilinear;
  int channels;
  int count;
  std::int32_t* out;
};

void warp_line(const WarpLine& line);

}  // namespace feedline::media::kernels

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The SIMD kernel behind warps. It picks the best instruction set at run time, and gives the same
// bytes on all of them.

namespace feedline::media::kernels {

/// How many bytes past its end a source may be read, or a line written.
inline constexpr int kWarpSlack = 64;
/// Up to this side, floats place a bilinear sample well within a level.
inline constexpr int kLongestWarpSide = 8192;

/// Pixels of up to four bytes. A border stands for everything outside: one pixel wide at the top
/// and the left, and two at the bottom and the right. For four taps it is two wider all round.
struct BorderedImage {
  /// The border's first pixel.
  const std::uint8_t* data;
  int stride;
  /// Without the border.
  int height;
  int width;
  int channels;
};

/// Point i is at (step * (i + 0.5) + shift) + origin, in x, in y and in the depth by which those
/// two are divided. Pixels' centres are at halves.
struct WarpLine {
  std::array<double, 3> step;
  std::array<double, 3> shift;
  std::array<double, 3> origin;
  bool has_depth;
  /// Along each axis: 1, 2, or 4 for a cubic of that sharpness.
  int taps;
  float sharpness;
  int count;
};

void warp_line(const BorderedImage& source, const WarpLine& line, std::uint8_t* out);

}  // namespace feedline::media::kernels

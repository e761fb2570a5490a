#pragma once

#include <cstdint>
#include <span>

// SIMD kernels on interleaved RGB bytes, with torchvision's arithmetic. Each picks the best
// instruction set at run time, and gives the same bytes on all of them.

namespace feedline::media::kernels {

/// Moves each pixel away from its grey level by `factor`: 0 is grey, and 1 changes nothing.
void scale_saturation(std::span<std::uint8_t> rgb, float factor);

/// Turns each pixel's hue by a fraction of the circle, from -0.5 to 0.5.
void shift_hue(std::span<std::uint8_t> rgb, float turn);

/// The sum of the pixels' grey levels.
std::int64_t sum_gray(std::span<const std::uint8_t> rgb);

}  // namespace feedline::media::kernels

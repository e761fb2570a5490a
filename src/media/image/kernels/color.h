#pragma once

#include <cstdint>
#include <span>

// SIMD kernels on bytes, with torchvision's arithmetic: each change truncates and clamps. Each
// picks the best instruction set at run time, and gives the same bytes on all of them.

namespace feedline::media::kernels {

struct ColorChange {
  enum class Kind : std::uint8_t {
    /// level * amount + offset
    levels,
    /// Moves each pixel away from its grey level by `amount`: 0 is grey, and 1 changes nothing.
    saturation,
    /// Turns each pixel's hue by a fraction of the circle, from -0.5 to 0.5.
    hue,
  };

  Kind kind;
  float amount;
  float offset = 0;
};

/// Makes one change after another to interleaved RGB, in one pass.
void change_colors(std::span<std::uint8_t> rgb, std::span<const ColorChange> changes);

/// levels[i] = levels[i] * factor + offset
void stretch_levels(std::span<std::uint8_t> levels, float factor, float offset);

/// levels[i] = levels[i] * factor + bases[i] * base_factor
void blend_levels(std::span<std::uint8_t> levels, float factor, const std::uint8_t* bases,
                  float base_factor);

/// The sum of the grey levels of interleaved RGB.
std::int64_t sum_gray(std::span<const std::uint8_t> rgb);

}  // namespace feedline::media::kernels

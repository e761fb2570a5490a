#pragma once

#include <array>
#include <cstdint>
#include <span>

// SIMD kernels on runs of floats. Each picks the best instruction set at run time, and gives the
// same bytes on all of them. An output has as many elements as its input.

namespace feedline::media::kernels {

void levels_to_floats(std::span<const std::uint8_t> levels, float* out);
/// Rounds halves up, and clamps.
void floats_to_levels(std::span<const float> values, std::uint8_t* out);

/// sums[i] += weight * values[i]
void add_weighted(std::span<const float> values, float weight, float* sums);

/// out[i] = factor * ln(max(values[i] * scale, least)). `least` must be a positive, normal number.
void scaled_logarithm(std::span<const float> values, float scale, float least, float factor,
                      float* out);

/// Turns each pair of random words into two normal draws, by Box and Muller's method. Stored
/// checkpoints depend on which draws those are.
void normal_from_bits(std::span<const std::uint32_t> bits, float mean, float deviation, float* out);

/// Each row makes one channel of a pixel, from its three channels and a constant.
using ColorMatrix = std::array<std::array<float, 4>, 3>;

/// For interleaved pixels. Levels are rounded and clamped.
void transform_colors(std::span<const std::uint8_t> pixels, const ColorMatrix& matrix,
                      std::uint8_t* out);
void transform_colors(std::span<const float> pixels, const ColorMatrix& matrix, float* out);

}  // namespace feedline::media::kernels

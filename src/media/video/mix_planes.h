#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace feedline::media::kernels {

inline constexpr int kMixBits = 13;

/// Channel c is (weights[c] . levels + constants[c]) >> kMixBits, clamped.
struct PlaneMix {
  std::array<std::array<std::int16_t, 3>, 3> weights;
  std::array<std::int32_t, 3> constants;
};

/// Writes exactly `count` pixels of three channels, the same on every instruction set.
void mix_planes(const std::array<const std::uint8_t*, 3>& levels, const PlaneMix& mix,
                std::ptrdiff_t count, std::uint8_t* out);

}  // namespace feedline::media::kernels

#pragma once

#include <cstddef>
#include <cstdint>

// From JPEG's planes to pixels, bit for bit as libjpeg does it. Levels are centred on zero.

namespace feedline::media::kernels {

/// How far past its end a row of levels may be read or written.
inline constexpr std::ptrdiff_t kRowSlack = 64;

/// Doubles a row of chroma with a triangle filter, which reads one sample beyond each end. `far` is
/// the row on the output's other side, or null if the rows are not doubled.
void upsample_chroma(const std::int16_t* near, const std::int16_t* far, std::ptrdiff_t count,
                     std::int16_t* out);

/// Writes exactly `count` pixels.
void ycc_to_rgb(const std::int16_t* luma, const std::int16_t* blue, const std::int16_t* red,
                std::ptrdiff_t count, std::uint8_t* out);

}  // namespace feedline::media::kernels

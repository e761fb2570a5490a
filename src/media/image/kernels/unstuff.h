#pragma once

#include <cstdint>

namespace feedline::media::kernels {

/// Copies a JPEG's entropy-coded bytes, without the zero that follows each 0xFF, up to `end` or to
/// a 0xFF that no zero follows. Moves `next` and `out` on. `out` needs room for all up to `end`.
void unstuff(const std::uint8_t*& next, const std::uint8_t* end, std::uint8_t*& out);

}  // namespace feedline::media::kernels

#pragma once

#include <cstdint>
#include <vector>

#include "media/image/pixels.h"

namespace feedline::media::jpeg {

/// Up to this width, and at an eighth of the size, libjpeg doubles chroma without filtering it.
inline constexpr int kWidestUnfiltered = 4;

template <class T>
constexpr T divide_up(T count, T divisor) {
  return (count + divisor - 1) / divisor;
}

/// A JPEG in grey or YCbCr, apart from its scans. It views the header that it came from.
struct Frame {
  struct Component {
    int id;
    /// In rows.
    std::span<const std::uint16_t, 64> steps;
  };

  Size size;
  std::vector<Component> components;
  /// Luma's blocks in an MCU: 1x1, 1x2 or 2x2. Chroma has one each.
  Size luma_blocks;

  Size blocks(int component) const { return component == 0 ? luma_blocks : Size(1); }
  int mcus_per_row() const { return divide_up(size.width, 8 * luma_blocks.width); }
  std::int64_t mcu_count() const {
    return std::int64_t{mcus_per_row()} * divide_up(size.height, 8 * luma_blocks.height);
  }
};

}  // namespace feedline::media::jpeg

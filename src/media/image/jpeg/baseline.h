#pragma once

#include <cstdint>
#include <vector>

#include "media/image/jpeg/huffman.h"
#include "media/image/jpeg/seek_points.h"
#include "media/image/pixels.h"

namespace feedline::media::jpeg {

/// Up to this width, and at an eighth of the size, libjpeg doubles chroma without filtering it.
inline constexpr int kWidestUnfiltered = 4;

template <class T>
constexpr T divide_up(T count, T divisor) {
  return (count + divisor - 1) / divisor;
}

/// A sequential JPEG with one scan, in grey or YCbCr. It views the header that it came from.
struct Baseline {
  struct Component {
    HuffmanSpec dc;
    HuffmanSpec ac;
    /// In rows.
    std::span<const std::uint16_t, 64> steps;
  };

  Size size;
  std::vector<Component> components;
  /// Luma's blocks in an MCU: 1x1, 1x2 or 2x2. Chroma has one each.
  Size luma_blocks;
  /// In MCUs; 0 for none.
  int restart_interval;
  /// From the end of the scan's header.
  Bytes data;

  Size blocks(int component) const { return component == 0 ? luma_blocks : Size(1); }
  int mcus_per_row() const { return divide_up(size.width, 8 * luma_blocks.width); }
  std::int64_t mcu_count() const {
    return std::int64_t{mcus_per_row()} * divide_up(size.height, 8 * luma_blocks.height);
  }
};

/// Decodes `rect` of the image shrunk by `reduction` into `out`, as grey or RGB, with
/// libjpeg-turbo's pixels bit for bit. It uses `points`, and adds to them. Damaged data is a
/// DataError. False if the file is irregular in a way that is better left to that library.
bool decode_baseline(const Baseline& image, const Rect& rect, int reduction, SeekPoints& points,
                     const Pixels& out);

}  // namespace feedline::media::jpeg

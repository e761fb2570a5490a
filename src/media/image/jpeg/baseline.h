#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "media/image/jpeg/huffman.h"
#include "media/image/pixels.h"

namespace feedline::media::jpeg {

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
};

/// Decodes `rect` into `out`, as grey or RGB, with libjpeg-turbo's pixels bit for bit. Damaged data
/// is a DataError. False if the file is irregular in a way that is better left to that library.
bool decode_baseline(const Baseline& picture, const Rect& rect, const Pixels& out);

}  // namespace feedline::media::jpeg

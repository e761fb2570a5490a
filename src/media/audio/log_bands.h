#pragma once

#include <cstdint>

#include "media/image/taps.h"

namespace feedline::media {

/// Filters over powers, and then scale * ln(max(sum, floor)).
struct LogBands {
  const Taps& filters;
  float floor;
  float scale;
  /// (bins, frames), and readable for 16 floats past its end.
  const float* powers;
  std::int64_t frames;
  /// From one band, and from one frame, to the next.
  std::int64_t band_stride;
  std::int64_t frame_stride;
};

/// It gives the same bytes on every instruction set.
void write_log_bands(const LogBands& job, float* out);

}  // namespace feedline::media

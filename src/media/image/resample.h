#pragma once

#include <span>

#include "media/image/pixels.h"
#include "media/image/taps.h"

namespace feedline::media {

/// Where `resample` writes an image, with its rows adjacent.
struct Destination {
  std::byte* data;
  DType dtype;
  /// The elements from one channel's plane to the next; 0 to interleave the channels.
  std::ptrdiff_t plane_stride = 0;
  /// For each channel: the output is level * scale + offset, in a float type. Without them, the
  /// output is interleaved and has the source's type.
  std::span<const float> scale{};
  std::span<const float> offset{};
};

/// Crops, resizes, flips, normalises and lays out in one pass. `source` is the region that the taps
/// ask for. Pixels of any real type work, and uint8 ones are fast.
void resample(const Pixels& source, const Taps& rows, const Taps& columns, const Destination& out);

}  // namespace feedline::media

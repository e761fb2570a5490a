#pragma once

#include <feedline/tensor.h>

#include <optional>

#include "media/audio/decoder.h"

namespace feedline::media {

struct Soundtrack {
  /// float32 (frames).
  Tensor samples;
  int rate;
};

/// The mean of the channels of a video file's best audio track, for `seconds` from the time stamp
/// `start` on. It is silent where the track has not begun or has ended. No track is a DataError.
Soundtrack read_soundtrack(const EncodedAudio& file, double start, double seconds,
                           std::optional<int> rate);

}  // namespace feedline::media

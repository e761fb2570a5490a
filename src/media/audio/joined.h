#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "media/audio/decoder.h"

namespace feedline::media {

/// Frames that are lost or cannot be trusted. Reading any of them is a DataError.
struct LostFrames {
  std::int64_t begin;
  std::int64_t end;
  std::string message;
};

/// Recordings that follow one another in one file.
struct Recordings {
  /// The frames in each but the last, whose own decoder finds its end.
  std::vector<std::int64_t> lengths{};
  std::function<std::unique_ptr<AudioDecoder>(std::size_t number)> open;
  std::vector<LostFrames> lost{};
  /// Thrown on reading past the last frame, unless it is empty.
  std::string damage_at_end{};
};

/// Reads them as one. Their rates and channels must agree.
std::unique_ptr<AudioDecoder> join(Recordings recordings);

/// Decodes all of it, unless its header tells.
std::int64_t count_frames(AudioDecoder& decoder);

}  // namespace feedline::media

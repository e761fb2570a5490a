#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "gpu/driver.h"
#include "media/video/video.h"

namespace feedline::media {

/// A video decoder, and where it stands.
struct Cursor {
  std::string parameters;
  /// Null on the host.
  std::shared_ptr<gpu::Stream> stream{};
  std::unique_ptr<ffmpeg::Decoder> decoder{};

  std::optional<std::uint64_t> video{};
  /// Whether the last packet was of that video.
  bool is_in_video = false;
  /// Whether what follows can be trusted.
  bool is_running = false;
  bool is_finished = false;
  std::int64_t first_packet = 0;
  std::int64_t next_packet = 0;
  std::int64_t last_shown = kNoFrame;
  std::int64_t last_skipped = kNoFrame;
};

}  // namespace feedline::media

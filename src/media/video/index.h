#pragma once

#include <cstdint>
#include <optional>

#include "media/ffmpeg.h"
#include "storage/blob.h"

// A video's index says where each packet lies and which frame of a straight decode it holds. With
// it, reading needs no demuxer, and so never depends on how well a container seeks.
//
// It is: copies of the packets that do not lie in one piece in the file, as in MPEG-TS; the
// PacketEntry table; the FrameEntry table; the decoder's parameters; the damage; an IndexFooter.

namespace feedline::media {

/// Raise it with every change to what `write_video_index` writes.
inline constexpr int kVideoIndexVersion = 2;

inline constexpr std::int32_t kNoFrame = -1;

/// In the order of decoding.
struct PacketEntry {
  /// In the index if `is_copied`, and otherwise in the file.
  std::int64_t offset = 0;
  /// The latest `Packet::update`, in the index.
  std::int64_t update_offset = 0;
  std::int32_t size = 0;
  std::int32_t update_size = 0;
  std::int32_t frame = kNoFrame;
  bool is_copied = false;
  bool is_key = false;
  bool is_hidden = false;
  /// Whether it holds that frame and no part of another.
  bool is_one_frame = false;
};

/// In the order of showing.
struct FrameEntry {
  double seconds;
  std::int32_t packet;
  /// The packet of the nearest key frame that it can be decoded from.
  std::int32_t start;
};

struct IndexFooter {
  std::int64_t copied_bytes;
  std::int64_t packets;
  std::int64_t frames;
  std::int64_t parameter_bytes;
  std::int64_t damage_bytes;
  /// When the last frame ends, and how far times may have been rounded.
  double end_seconds;
  double tolerance;
  std::int32_t height;
  std::int32_t width;
  std::int32_t orientation;
  /// For `Decoder::restart`.
  std::int32_t delay;
};

/// Reads all packets, and decodes them only if they do not show their frames otherwise. Of a
/// damaged file it lists the frames up to the last key frame before the damage; a file without any
/// frame is a DataError.
void write_video_index(const ffmpeg::Input& input, std::optional<int> stream,
                       const storage::Sink& sink);

}  // namespace feedline::media

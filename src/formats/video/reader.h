#pragma once

#include <feedline/reader.h>

#include <memory>
#include <optional>

#include "formats/video/catalog.h"
#include "media/video/clip.h"

namespace feedline {

struct VideoSettings {
  ClipSampler sampler;
  ShortVideos short_videos;
  Excerpt::Unit unit;
  std::optional<int> stream;
  media::Clip::Options clip;
  /// The height and width of all frames, if no file need be asked. Either may be kVariable.
  std::optional<media::Size> size;
  bool has_audio;
  /// Of that audio. Without it, each file keeps its own.
  std::optional<int> sample_rate;
  /// Covers the options behind all of these.
  std::uint64_t hash;
};

/// The fields are frames, label, frame_numbers and timestamps, and perhaps audio and sample_rate.
std::shared_ptr<const Reader> make_video_reader(VideoCatalog catalog, VideoSettings settings);

}  // namespace feedline

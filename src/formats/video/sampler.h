#pragma once

#include <feedline/random.h>
#include <feedline/video.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "containers/clips.h"
#include "media/video/video.h"

namespace feedline {

/// Frames from `begin` up to `end`.
struct Stretch {
  std::int64_t begin;
  std::int64_t end;
};

/// The part of a video that a line of a list asks for. As in DALI, a negative start and an end that
/// is not positive count from the video's end.
struct Excerpt {
  enum class Unit : std::uint8_t { frames, seconds_inward, seconds_outward };

  /// A DataError if it lies outside the video.
  Stretch in(const media::Video& video, Unit unit) const;
  /// Whether any damage after the video's last frame takes from the excerpt.
  bool needs_end() const { return start < 0 || end <= 0; }

  double start = 0;
  double end = 0;
};

/// Chooses the frames of a video's clips.
struct ClipSampler {
  /// Throws an OptionError for a value out of range.
  void check() const;

  /// The frames of a stretch, at `fps` if that is given.
  std::int64_t length(const media::Video& video, Stretch stretch) const;
  /// The frames of one clip. Past the stretch's end they are its last, or with `pad` kNoFrame.
  std::vector<std::int64_t> frames(const media::Video& video, Stretch stretch, std::int64_t clip,
                                   Random random) const;

  /// How long the clip of `frames` plays, from its first frame on.
  double seconds(const media::Video& video, Stretch stretch,
                 std::span<const std::int64_t> frames) const;
  /// The same, if it is equal for all clips.
  std::optional<double> fixed_seconds() const;

  ClipGrid grid;
  video::Clips mode;
  /// Unless the mode is `all`.
  std::int64_t clips_per_video;
  std::optional<double> fps;
  bool pad;
};

}  // namespace feedline

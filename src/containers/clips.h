#pragma once

#include <feedline/value.h>

#include <cstdint>
#include <optional>

#include "core/choose.h"
#include "core/error.h"

namespace feedline {

/// What becomes of a video that is shorter than a clip: one clip that repeats its last frame, or
/// none.
enum class ShortVideos : std::uint8_t { pad, skip };

inline ShortVideos short_videos(const Options& options) {
  return choose<ShortVideos>("short", options["short"].string(), {"pad", "skip"});
}

/// How a run of frames is cut into clips. Clip i holds the frames i * step + j * stride.
struct ClipGrid {
  static constexpr std::int64_t kLargest = 1 << 20;

  /// Throws an OptionError for a value out of range. Without a step, clips do not overlap.
  ClipGrid(std::int64_t frames, std::int64_t frame_distance,
           std::optional<std::int64_t> clip_distance = std::nullopt)
      : length(checked("sequence_length", frames)),
        stride(checked("stride", frame_distance)),
        step(clip_distance ? checked("step", *clip_distance) : length * stride) {}

  /// From the options sequence_length, stride and step. As in DALI, a step of -1 is none.
  static ClipGrid of(const Options& options) {
    const Value& step = options["step"];
    const bool has_step = !step.is_null() && step.integer() != -1;
    return {options["sequence_length"].integer(), options["stride"].integer(),
            has_step ? std::optional(step.integer()) : std::nullopt};
  }

  /// From a clip's first frame to its last, both included.
  std::int64_t span() const { return ((length - 1) * stride) + 1; }

  /// The clips in a run of `frames`. With `pad`, also those that its end cuts short.
  std::int64_t count(std::int64_t frames, bool pad = false) const {
    const std::int64_t last_start = frames - (pad ? 1 : span());
    return last_start < 0 ? 0 : (last_start / step) + 1;
  }

  std::int64_t frame(std::int64_t clip, std::int64_t position) const {
    return (clip * step) + (position * stride);
  }

  std::int64_t length;
  std::int64_t stride;
  std::int64_t step;

 private:
  static std::int64_t checked(const char* name, std::int64_t value) {
    require(value >= 1 && value <= kLargest, "{} must be between 1 and {}, got {}", name, kLargest,
            value);
    return value;
  }
};

}  // namespace feedline

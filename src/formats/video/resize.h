#pragma once

#include <feedline/option.h>

#include <array>
#include <optional>

#include "media/video/frame_converter.h"

namespace feedline {

/// The options that `video_resize` has beyond `video`'s, which follow DALI's resize.
OptionTable resize_options();

/// What those options make of a frame.
class ResizeRule {
 public:
  /// Throws an OptionError if they do not fit together.
  explicit ResizeRule(const Options& options);

  media::Framing operator()(media::Size frame) const;
  /// None if it depends on the frame.
  std::optional<media::Size> fixed_size() const;

 private:
  enum class Mode : std::uint8_t { keep_aspect, stretch, not_larger, not_smaller };
  /// Down, and across.
  using Pair = std::array<double, 2>;

  void take_size(const Options& options);
  Pair scaled(Pair source) const;

  /// 0 is not given, and a negative one mirrors.
  Pair wanted_{};
  Mode mode_ = Mode::keep_aspect;
  Pair limit_{};
  std::optional<std::array<Pair, 2>> region_;
  bool region_is_relative_;
  media::Filter shrinking_;
  media::Filter enlarging_;
};

}  // namespace feedline

#pragma once

#include <feedline/option.h>

#include <optional>
#include <vector>

#include "media/image/resize_request.h"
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
  media::ResizeRequest request_;
  /// Down, and across. Empty for the whole frame.
  std::vector<double> region_start_;
  std::vector<double> region_end_;
  bool region_is_relative_;
  media::Filter shrinking_;
  media::Filter enlarging_;
};

}  // namespace feedline

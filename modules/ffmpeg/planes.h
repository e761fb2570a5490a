#pragma once

#include "av.h"

struct SwsContext;

namespace feedline::media::ffmpeg {

/// Shows frames of any pixel format as three planes of bytes. The usual ones cost no copy.
class PlaneViewer {
 public:
  /// Valid until the next call, and for as long as `frame` is.
  Planes view(const AVFrame& frame);

 private:
  static void free_scaler(SwsContext** scaler);
  const AVFrame& convert(const AVFrame& frame, AVPixelFormat format);

  std::unique_ptr<SwsContext, Free<free_scaler>> scaler_;
  FramePtr converted_{allocated(av_frame_alloc())};
};

}  // namespace feedline::media::ffmpeg

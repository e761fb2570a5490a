#pragma once

#include "av.h"

struct SwsContext;

namespace feedline::media::ffmpeg {

bool is_interlaced(const AVFrame& frame);

/// `Planes::to_rgb` for a frame's matrix and range.
decltype(Planes::to_rgb) from_ycbcr(const AVFrame& frame);

/// Shows frames of any pixel format as three planes of bytes. The usual ones cost no copy.
class PlaneViewer {
 public:
  /// Valid until the next call, and for as long as `frame` is.
  Planes view(const AVFrame& frame);

 private:
  using Kind = std::array<int, 6>;

  static void free_scaler(SwsContext** scaler);
  void prepare(const AVFrame& frame, AVPixelFormat format);
  const AVFrame& convert(const AVFrame& frame, AVPixelFormat format);
  /// Gives each row of an interlaced frame the chroma of its own field.
  const AVFrame& weave(const AVFrame& frame);
  const AVFrame& as_bytes(const AVFrame& frame);

  /// What `scaler_` and `converted_` were made for.
  Kind kind_{};
  std::unique_ptr<SwsContext, Free<free_scaler>> scaler_;
  FramePtr converted_{allocated(av_frame_alloc())};
};

}  // namespace feedline::media::ffmpeg

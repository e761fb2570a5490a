#pragma once

#include "av.h"

namespace feedline::media::ffmpeg {

/// Puts NVDEC behind FFmpeg's own parsers, so that frames come as they do from software. What the
/// GPU cannot do is an Error, and not bad data to be skipped.
class Nvdec {
 public:
  explicit Nvdec(Hardware hardware);
  Nvdec(const Nvdec&) = delete;
  Nvdec& operator=(const Nvdec&) = delete;
  ~Nvdec() = default;

  /// A context that is not open yet, and must not outlive this.
  CodecPtr new_decoder(AVCodecID codec);
  /// After a call that gave `result`: throws if the GPU has failed, or refused the stream.
  void check(const AVCodecContext& codec, int result, const Log& log);
  int decoders_created() const { return decoders_created_; }
  static Planes view(const AVFrame& frame);

 private:
  static AVPixelFormat choose_format(AVCodecContext* codec, const AVPixelFormat* offered);

  std::unique_ptr<AVBufferRef, Free<av_buffer_unref>> device_;
  bool has_refused_ = false;
  int decoders_created_ = 0;
};

}  // namespace feedline::media::ffmpeg

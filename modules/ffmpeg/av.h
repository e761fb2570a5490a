#pragma once

#include <fmt/core.h>

#include <cstdarg>
#include <cstdlib>
#include <memory>
#include <new>
#include <string>
#include <string_view>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include "media/ffmpeg.h"

// What all parts of the module share: ownership of FFmpeg's objects, and its errors.

namespace feedline::media::ffmpeg {

const Host& host();

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  host().throw_data_error(fmt::format(format, std::forward<Args>(args)...));
  std::abort();
}

template <auto kFree>
struct Free {
  void operator()(auto* object) const { kFree(&object); }
};
using CodecPtr = std::unique_ptr<AVCodecContext, Free<avcodec_free_context>>;
using FramePtr = std::unique_ptr<AVFrame, Free<av_frame_free>>;
using PacketPtr = std::unique_ptr<AVPacket, Free<av_packet_free>>;

template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

/// While it lives, what FFmpeg logs on this thread is not printed, and its first error is kept: the
/// return codes alone say little, and some damage is only logged.
class Log {
 public:
  /// With `format`, only what that demuxer says counts.
  explicit Log(const AVFormatContext* format = nullptr);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  /// Other users of FFmpeg in the process go on getting its usual output.
  static void install();

  const std::string& error() const { return error_; }
  /// What a call to NVIDIA's driver failed with, if one did. Return codes may hide that.
  const std::string& driver_error() const { return driver_error_; }
  /// How far the demuxer had read by then.
  std::int64_t position() const { return position_; }
  /// That error, or else the meaning of `code`.
  std::string cause(int code) const;
  /// Returns `code`, unless it is negative.
  int check(int code, std::string_view failure) const;

 private:
  static void receive(void* speaker, int level, const char* format, va_list arguments);

  Log* outer_;
  const AVFormatContext* format_;
  std::string error_;
  std::string driver_error_;
  std::int64_t position_ = 0;
};

/// The setting, within FFmpeg's range.
int max_pixels();

/// A context that is not open yet. It has no threads of its own: the loader's are enough.
CodecPtr new_decoder(AVCodecID codec);

std::unique_ptr<AudioStream> open_audio(Input input);
std::unique_ptr<Demuxer> open_video(Input input, std::optional<int> stream);
std::unique_ptr<Decoder> open_decoder(std::string_view parameters,
                                      std::optional<Hardware> hardware);

}  // namespace feedline::media::ffmpeg

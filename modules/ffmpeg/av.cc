#include "av.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

namespace feedline::media::ffmpeg {
namespace {

thread_local Log* listening = nullptr;

/// How FFmpeg ends its message on a failed call to NVIDIA's driver.
constexpr std::string_view kDriverErrorFormat = " -> %s: %s";

std::string line_of(const char* format, va_list arguments) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  std::string line = text.data();
  return line.erase(line.find_last_not_of(" .\n") + 1);
}

}  // namespace

Log::Log(const AVFormatContext* format) : outer_(std::exchange(listening, this)), format_(format) {}

Log::~Log() { listening = outer_; }

void Log::install() { av_log_set_callback(receive); }

void Log::receive(void* speaker, int level, const char* format, va_list arguments) {
  Log* log = listening;
  if (log == nullptr) return av_log_default_callback(speaker, level, format, arguments);
  // The bits above the lowest eight are a colour.
  if ((level & 0xFF) > AV_LOG_ERROR) return;
  if (format == kDriverErrorFormat) {
    log->driver_error_ = line_of("%s: %s", arguments);
    return;
  }
  if (!log->error_.empty()) return;
  if (log->format_ != nullptr) {
    if (speaker != log->format_) return;
    log->position_ = avio_tell(log->format_->pb);
  }
  log->error_ = line_of(format, arguments);
}

std::string Log::cause(int code) const {
  if (!error_.empty()) return error_;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  return av_make_error_string(text.data(), text.size(), code);
}

int Log::check(int code, std::string_view failure) const {
  if (code < 0) fail("{}: {}", failure, cause(code));
  return code;
}

int max_pixels() { return static_cast<int>(std::min<std::int64_t>(host().max_pixels(), INT_MAX)); }

CodecPtr new_decoder(AVCodecID codec) {
  const AVCodec* decoder = avcodec_find_decoder(codec);
  if (decoder == nullptr) fail("this FFmpeg has no decoder for {}", avcodec_get_name(codec));
  CodecPtr context(allocated(avcodec_alloc_context3(decoder)));
  context->thread_count = 1;
  return context;
}

}  // namespace feedline::media::ffmpeg

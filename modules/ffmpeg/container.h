#pragma once

#include <exception>
#include <optional>
#include <string>

#include "av.h"

namespace feedline::media::ffmpeg {

/// One stream of a file that FFmpeg demuxes.
class Container {
 public:
  /// Without `index`, takes the best stream of its `type`.
  Container(Input input, AVMediaType type, std::optional<int> index);
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  ~Container() = default;

  AVFormatContext& format() const { return *format_; }
  AVStream& stream() const { return *stream_; }

  /// False at the end, or where the file is damaged.
  bool read(AVPacket& packet);
  /// Why `read` was false; empty at a valid end.
  const std::string& damage() const { return damage_; }
  /// Throws what the input threw, which could not pass through FFmpeg.
  void rethrow() const;

  /// For a packet that has been read.
  SeekPoint seek_point(std::int64_t frame, std::int64_t ticks) const;
  /// Has `read` go on at that point or before it.
  bool seek(const SeekPoint& point);

 private:
  static void free_io(AVIOContext** io);
  static int read_input(void* self, std::uint8_t* out, int count);
  static std::int64_t seek_input(void* self, std::int64_t offset, int whence);

  void open(std::string_view noun);
  void find_streams();
  void choose(AVMediaType type, std::string_view noun, std::optional<int> index);
  bool is_at_join(const AVPacket& packet) const;
  void note_damage(std::int64_t position, std::string_view cause);

  Input input_;
  std::int64_t position_ = 0;
  std::exception_ptr input_error_;
  std::unique_ptr<AVIOContext, Free<free_io>> io_;
  std::unique_ptr<AVFormatContext, Free<avformat_close_input>> format_;
  AVStream* stream_ = nullptr;
  std::string damage_;
  std::int64_t valid_until_ = INT64_MAX;
};

}  // namespace feedline::media::ffmpeg

#pragma once

#include <algorithm>
#include <cstdio>
#include <exception>

#include "media/audio/decoder.h"

namespace feedline::media {

/// A position in an audio file, for the callbacks of C libraries, through which nothing may throw.
class AudioCursor {
 public:
  explicit AudioCursor(const EncodedAudio& file) : file_(file) {}

  static AudioCursor& of(void* pointer) { return *static_cast<AudioCursor*>(pointer); }

  std::int64_t size() const { return file_.size; }
  std::int64_t position() const { return position_; }

  /// As lseek.
  std::int64_t seek(std::int64_t offset, int whence) {
    const std::int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position_ : size();
    if (offset < -base || offset > INT64_MAX - base) return -1;
    return position_ = base + offset;
  }

  /// A failure looks like the file's end, until `rethrow`.
  std::int64_t read(void* out, std::int64_t count) noexcept try {
    count = std::min(count, size() - position_);
    if (count <= 0) return 0;
    file_.read(position_, {static_cast<std::byte*>(out), static_cast<std::size_t>(count)});
    position_ += count;
    return count;
  } catch (...) {
    error_ = std::current_exception();
    return 0;
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  const EncodedAudio& file_;
  std::int64_t position_ = 0;
  std::exception_ptr error_;
};

}  // namespace feedline::media

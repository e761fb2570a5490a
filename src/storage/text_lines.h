#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/source.h"

namespace feedline::storage {

struct TextPosition {
  std::int64_t offset = 0;
  /// From 1.
  std::int64_t line = 1;
};

/// The lines of a text, with any line ending and after any byte-order mark. A line is given without
/// its ending, and is valid until the next call. One that is longer than 64 MiB, or than
/// `max_sample_bytes`, is a DataError.
class TextLines {
 public:
  /// `text` must outlive it.
  explicit TextLines(std::string_view text) : window_(text), size_(std::ssize(text)) {}
  /// Reads piece by piece. The last line of a stream that was cut is left out.
  explicit TextLines(Source text, TextPosition from = {});
  TextLines(const TextLines&) = delete;
  TextLines& operator=(const TextLines&) = delete;

  /// The next line that is not blank, trimmed.
  std::optional<std::string_view> next();
  /// The next line as it is.
  std::optional<std::string_view> next_raw();
  /// The last line again, with its ending and the line after it. None if there is no such line.
  std::optional<std::string_view> extend();

  /// Where the last line starts.
  TextPosition start() const { return start_; }
  std::int64_t number() const { return start_.line; }
  /// Where the line after it starts.
  TextPosition end() const { return end_; }
  bool is_cut() const { return source_ && source_->end() != StreamEnd::complete; }

 private:
  /// Reads on, and keeps what lies from `start_` on. False at the text's end.
  bool read_more();
  std::string_view from(std::int64_t offset) const {
    return window_.substr(offset - window_offset_);
  }

  std::optional<Source> source_;
  std::string buffer_;
  std::string_view window_;
  std::int64_t window_offset_ = 0;
  std::int64_t size_;
  TextPosition start_;
  TextPosition end_;
};

}  // namespace feedline::storage

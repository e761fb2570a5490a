#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/text.h"

namespace feedline::storage {

/// The lines of a text in memory that are not blank, trimmed, with any line ending and after any
/// byte-order mark.
class TextLines {
 public:
  explicit TextLines(std::string_view text) : rest_(without_byte_order_mark(text)) {}

  std::optional<std::string_view> next() {
    while (!rest_.empty()) {
      const auto end = std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; });
      const std::string_view line = trim({rest_.begin(), end});
      rest_ = {end, rest_.end()};
      rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
      ++number_;
      if (!line.empty()) return line;
    }
    return std::nullopt;
  }

  /// Of the last line, from 1.
  std::int64_t number() const { return number_; }

 private:
  std::string_view rest_;
  std::int64_t number_ = 0;
};

}  // namespace feedline::storage

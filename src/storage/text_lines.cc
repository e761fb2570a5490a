#include "storage/text_lines.h"

#include <algorithm>

#include "core/error.h"
#include "core/settings.h"
#include "core/text.h"

namespace feedline::storage {
namespace {

constexpr std::int64_t kLongestLine = 64 << 20;
// Pieces grow, since many callers want only the first lines.
constexpr std::int64_t kFirstTextPiece = 64 << 10;
constexpr std::int64_t kLargestTextPiece = 2 << 20;

bool is_line_ending(char c) { return c == '\n' || c == '\r'; }

void check_line_length(std::int64_t number, std::int64_t bytes) {
  if (bytes <= kFirstTextPiece) return;
  if (bytes > kLongestLine)
    fail<DataError>("line {} is longer than the limit of {} MiB", number, kLongestLine >> 20);
  with_context([&] { return fmt::format("line {}", number); },
               [&] { checked_sample_bytes(bytes); });
}

}  // namespace

TextLines::TextLines(Source text, TextPosition from)
    : source_(std::move(text)),
      window_offset_(from.offset),
      size_(source_->size()),
      start_(from),
      end_(from) {}

std::optional<std::string_view> TextLines::next() {
  while (const std::optional<std::string_view> line = next_raw()) {
    if (!trim(*line).empty()) return trim(*line);
  }
  return std::nullopt;
}

std::optional<std::string_view> TextLines::next_raw() {
  start_ = end_;
  if (start_.offset == 0) {
    if (window_.empty()) read_more();
    start_.offset = end_.offset =
        std::ssize(window_) - std::ssize(without_byte_order_mark(window_));
  }
  return extend();
}

std::optional<std::string_view> TextLines::extend() {
  if (end_.offset == size_) return std::nullopt;
  std::int64_t ending = end_.offset;
  do {
    const std::string_view rest = from(ending);
    ending += std::ranges::find_if(rest, is_line_ending) - rest.begin();
    check_line_length(start_.line, ending - start_.offset);
    // The byte after a carriage return is needed too.
  } while (from(ending).size() < 2 && read_more());

  if (ending == size_ && is_cut()) return std::nullopt;
  end_ = {std::min(size_, ending + (from(ending).starts_with("\r\n") ? 2 : 1)), end_.line + 1};
  return from(start_.offset).substr(0, ending - start_.offset);
}

bool TextLines::read_more() {
  const std::int64_t offset = window_offset_ + std::ssize(window_);
  if (!source_ || offset == size_) return false;
  const std::int64_t count = std::clamp(offset, kFirstTextPiece, kLargestTextPiece);
  buffer_.erase(0, start_.offset - window_offset_);
  window_ = buffer_ += source_->peek(offset, count);
  window_offset_ = start_.offset;
  return true;
}

}  // namespace feedline::storage

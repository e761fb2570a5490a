#include "formats/jsonl/records.h"

#include <algorithm>

#include "containers/text/head.h"
#include "core/text.h"

namespace feedline::jsonl {
namespace {

constexpr std::int64_t kLongestRecord = 64 << 20;
constexpr std::int64_t kPieceBytes = 1 << 20;
constexpr std::size_t kNone = std::string_view::npos;

/// Finds where a value ends, in text that arrives piece by piece.
class ValueEnd {
 public:
  /// `text` starts with the value, and with what the last call saw. None if it needs more.
  std::size_t find(std::string_view text) {
    for (; at_ < text.size(); ++at_) {
      const char c = text[at_];
      if (is_in_string_) {
        if (c == '\\') ++at_;
        // No string spans lines, so a stray quote spoils only its own.
        is_in_string_ = c != '"' && c != '\n';
      } else if (c == '"') {
        is_in_string_ = true;
      } else if (c == '{' || c == '[') {
        ++depth_;
      } else if (depth_ == 0 && at_ > 0 && (c == ',' || c == ']')) {
        return at_;
      } else if ((c == '}' || c == ']') && --depth_ <= 0) {
        return at_ + 1;
      }
    }
    return kNone;
  }

 private:
  std::size_t at_ = 0;
  std::int64_t depth_ = 0;
  bool is_in_string_ = false;
};

class RecordScanner {
 public:
  RecordScanner(const storage::Source& text, const std::function<void(const Line&)>& visit)
      : text_(text), visit_(visit) {}

  void scan() {
    read_more();
    skip(rest().size() - without_byte_order_mark(rest()).size());
    if (rest().find('\n') == kNone && rest().find('\r') != kNone) line_ending_ = '\r';
    if (!skip_any_of(kBlanks)) return;
    const std::string_view first_line = trim(rest().substr(0, rest().find(line_ending_)));
    if (first_line.starts_with('[')) return scan_array();
    if (first_line == "{") return scan_values();
    do {
      take([&](std::string_view text) { return text.find(line_ending_); });
    } while (skip_any_of(kBlanks));
  }

 private:
  void scan_values() {
    do {
      take_value();
    } while (skip_any_of(", \t\r\n"));
  }

  void scan_array() {
    for (skip(1); skip_any_of(", \t\r\n"); take_value()) {
      if (rest()[0] != ']') continue;
      skip(1);
      if (!skip_any_of(kBlanks)) return;
      fail<DataError>("line {}: more follows the end of its array: each row must be an object",
                      line_);
    }
    // An array that was cut ends in an empty record, which fails when it is read.
    if (text_.end() == storage::StreamEnd::complete && !was_last_cut_) visit_({{}, offset_, line_});
  }

  void take_value() {
    take([end = ValueEnd()](std::string_view text) mutable { return end.find(text); });
  }

  /// Visits the record that starts here.
  template <class FindEnd>
  void take(FindEnd find_end) {
    std::size_t end = find_end(rest());
    while (end == kNone && std::ssize(rest()) <= kLongestRecord && read_more())
      end = find_end(rest());
    was_last_cut_ = end == kNone;
    const std::string_view record = rest().substr(0, end);
    if (std::ssize(record) > kLongestRecord)
      fail<DataError>("line {} is longer than the limit of {} MiB", line_, kLongestRecord >> 20);
    // A stream that was cut gets a last record of its own.
    if (!was_last_cut_ || text_.end() == storage::StreamEnd::complete)
      visit_({trim(record), offset_, line_});
    skip(record.size());
  }

  /// False at the text's end.
  bool skip_any_of(std::string_view characters) {
    do {
      skip(std::min(rest().find_first_not_of(characters), rest().size()));
    } while (rest().empty() && read_more());
    return !rest().empty();
  }

  void skip(std::size_t count) {
    line_ += std::ranges::count(rest().substr(0, count), line_ending_);
    offset_ += static_cast<std::int64_t>(count);
  }

  std::string_view rest() const {
    return std::string_view(buffer_).substr(offset_ - buffer_offset_);
  }

  bool read_more() {
    buffer_.erase(0, offset_ - buffer_offset_);
    buffer_offset_ = offset_;
    const std::string piece =
        text_.peek(offset_ + std::ssize(buffer_), std::max(kPieceBytes, std::ssize(buffer_) / 2));
    buffer_ += piece;
    return !piece.empty();
  }

  const storage::Source& text_;
  const std::function<void(const Line&)>& visit_;
  std::string buffer_;
  std::int64_t buffer_offset_ = 0;
  std::int64_t offset_ = 0;
  std::int64_t line_ = 1;
  char line_ending_ = '\n';
  bool was_last_cut_ = false;
};

}  // namespace

void for_each_record(const storage::Source& text, const std::function<void(const Line&)>& visit) {
  require_text(text, "table");
  RecordScanner(text, visit).scan();
}

}  // namespace feedline::jsonl

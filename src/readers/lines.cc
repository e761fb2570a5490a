#include "readers/lines.h"

#include <algorithm>

#include "core/settings.h"
#include "core/text.h"
#include "media/signature.h"

namespace feedline {
namespace {

constexpr std::int64_t kPieceBytes = 1 << 20;

/// Where the line at the start of `text` ends, or npos if that cannot be told yet.
std::size_t find_line_end(std::string_view text, bool quotes) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c > '"') continue;
    // As in spreadsheets, a quote opens only at the start of a cell, or right after another.
    if (c == '"' && quotes)
      is_quoted = !is_quoted && (at == 0 || std::string_view(",;\t| \"").find(text[at - 1]) !=
                                                std::string_view::npos);
    if ((c == '\n' || c == '\r') && !is_quoted) return at;
  }
  return std::string_view::npos;
}

}  // namespace

void for_each_line(const storage::Source& text, bool quotes,
                   const std::function<void(const Line&)>& visit) {
  const std::string head = text.peek(0, 64);
  if (head.find('\0') != std::string::npos || head.starts_with("version https://git-lfs")) {
    fail<DataError>("not a table in UTF-8: it is {}", media::describe_content(head));
  }
  Line line{{}, std::ssize(head) - std::ssize(without_byte_order_mark(head)), 1};
  for (std::int64_t wanted = kPieceBytes; line.offset < text.size();) {
    const std::string piece = text.peek(line.offset, wanted);
    const bool is_last = line.offset + std::ssize(piece) == text.size();
    std::string_view rest = piece;
    while (!rest.empty()) {
      std::size_t end = find_line_end(rest, quotes);
      // The byte after a carriage return is needed too. A cut stream's last line is not whole.
      if (end >= rest.size() - 1 && !is_last) break;
      if (end == std::string_view::npos && text.end() != storage::StreamEnd::sound) return;
      end = std::min(end, rest.size());
      line.text = rest.substr(0, end);
      if (!trim(line.text).empty()) visit(line);
      end = std::min(rest.size(), end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
      line.number += 1 + std::ranges::count(line.text, '\n');
      line.offset += static_cast<std::int64_t>(end);
      rest.remove_prefix(end);
    }
    if (rest.size() == piece.size())
      with_context(fmt::format("line {}", line.number), [&] { checked_sample_bytes(wanted *= 2); });
  }
}

std::string LineShard::place(std::int64_t record) const try {
  return fmt::format("line {} at byte {}", row(record)[2], row(record)[0]);
} catch (const DataError&) {
  return IndexedShard::place(record);
}

Tensor LineShard::line(std::int64_t record) const {
  const Extent found = extent(record);
  return source().bytes(found.offset, found.size);
}

std::optional<float> parse_float(std::string_view text) {
  const std::optional<double> number = parse_number<double>(text);
  return number ? std::optional(static_cast<float>(*number)) : std::nullopt;
}

}  // namespace feedline

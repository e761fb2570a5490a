#include "containers/text/head.h"

#include <algorithm>

#include "containers/signature.h"
#include "core/error.h"
#include "core/text.h"

namespace feedline {
namespace {

constexpr std::size_t kTextProbeBytes = 64;

bool is_comment(std::string_view line) { return line.starts_with("# ") || trim(line) == "#"; }

std::optional<char> stated_delimiter(std::string_view line) {
  if (line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
  if (line.size() != 5 || to_lower(line.substr(0, 4)) != "sep=") return std::nullopt;
  return line[4];
}

}  // namespace

TextHead::TextHead(const storage::Source& text, std::int64_t skip_rows)
    : text_(text), lines_(std::make_unique<storage::TextLines>(text)) {
  const auto take_first = [&] {
    start_ = after(1);
    rows_.pop_front();
  };
  for (; is_comment((*this)[0]); take_first()) comment_ = trim((*this)[0].substr(1));
  delimiter_ = stated_delimiter((*this)[0]);
  for (skip_rows = std::max<std::int64_t>(skip_rows, delimiter_ ? 1 : 0);
       skip_rows > 0 && !(*this)[0].empty(); --skip_rows)
    take_first();
}

std::string_view TextHead::operator[](std::size_t row) {
  while (row >= rows_.size()) {
    const std::optional<std::string_view> line = lines_->next_raw();
    if (!line) return {};
    if (!trim(*line).empty()) rows_.push_back(row_from(*line));
  }
  return rows_[row].text;
}

TextHead::TextRow TextHead::row_from(std::string_view line) {
  TextRow alone{std::string(line), lines_->number(), lines_->end()};
  if (is_comment(line)) return alone;
  try {
    const std::optional<std::string_view> row = whole_row(*lines_, line, kDelimiters);
    if (row) return {std::string(*row), alone.line, lines_->end()};
  } catch (const DataError&) {
    // The delimiter is not known yet, so the quote may be a plain character.
    lines_ = std::make_unique<storage::TextLines>(text_, alone.end);
  }
  return alone;
}

std::int64_t TextHead::line(std::size_t row) {
  return (*this)[row].empty() ? lines_->number() : rows_[row].line;
}

storage::TextPosition TextHead::after(std::size_t rows) {
  if (rows == 0) return start_;
  return (*this)[rows - 1].empty() ? lines_->end() : rows_[rows - 1].end;
}

std::optional<std::size_t> TextHead::find_header(const RowTest& is_header, const RowTest& is_data) {
  for (std::size_t row = 0; row <= kMostTitleRows && !(*this)[row].empty(); ++row) {
    if (is_header(row)) return row;
    if (is_data(row)) break;
  }
  return std::nullopt;
}

void require_text(std::string_view text, std::string_view noun) {
  const std::string_view head = text.substr(0, kTextProbeBytes);
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF"))
    fail<DataError>("it is in UTF-16: save the {} as UTF-8", noun);
  if (head.find('\0') != std::string_view::npos || head.starts_with("version https://git-lfs"))
    fail<DataError>("not a {} in UTF-8: it is {}", noun, media::describe_content(head));
}

void require_text(const storage::Source& source, std::string_view noun) {
  require_text(source.peek(0, kTextProbeBytes), noun);
}

storage::Source open_table(const storage::Source& file) {
  return file.unpacked([](std::string_view head) { require_text(head, "table"); });
}

bool counts_columns(const Cells& cells, std::size_t first) {
  for (std::size_t position = first; position < cells.size(); ++position) {
    if (cells[position] != std::to_string(position - first)) return false;
  }
  return cells.size() > first;
}

}  // namespace feedline

#include "containers/text/cells.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace feedline {
namespace {

constexpr std::size_t kMostCells = 1 << 21;
constexpr std::size_t kNowhere = std::string_view::npos;

/// The first quote from `from` on that is not doubled.
std::size_t find_closing_quote(std::string_view text, std::size_t from) {
  while ((from = text.find('"', from)) != kNowhere && text.substr(from + 1).starts_with('"'))
    from += 2;
  return from;
}

bool starts_cell(std::string_view row, std::size_t at, std::string_view delimiters) {
  while (at > 0 && row[at - 1] == ' ' && delimiters != " ") --at;
  return at == 0 || delimiters.find(row[at - 1]) != kNowhere;
}

bool ends_cell(std::string_view row, std::size_t at, std::string_view delimiters) {
  while (at < row.size() && row[at] == ' ' && delimiters != " ") ++at;
  return at == row.size() || delimiters.find(row[at]) != kNowhere;
}

}  // namespace

void Cells::split(std::string_view row, char delimiter) {
  cells_.clear();
  exact_.clear();
  unquoted_.clear();
  const std::size_t row_bytes = row.size();
  const bool by_blanks = delimiter == kBlankRuns;
  if (by_blanks) row = trim(row);
  while (true) {
    const char* const start = row.data();
    while (row.starts_with(' ') || (by_blanks && row.starts_with('\t'))) row.remove_prefix(1);
    const std::size_t closing = row.starts_with('"') ? find_closing_quote(row, 1) : kNowhere;
    const std::size_t plain = closing == kNowhere ? 0 : closing + 1;
    const std::size_t end = std::min(
        by_blanks ? row.find_first_of(" \t", plain) : row.find(delimiter, plain), row.size());
    const std::string_view rest = row.substr(plain, end - plain);
    const bool is_quoted = closing != kNowhere;
    const std::string_view text =
        is_quoted ? unquote(row.substr(1, closing - 1), trim(rest).empty() ? "" : rest, row_bytes)
                  : std::string_view(by_blanks ? row.data() : start, row.data() + end);
    exact_.push_back({text, is_quoted});
    cells_.push_back(trim(text));
    if (end == row.size()) return;
    if (cells_.size() == kMostCells)
      fail<DataError>("a row has more than the limit of {} cells", kMostCells);
    row.remove_prefix(end + 1);
  }
}

std::string_view Cells::unquote(std::string_view quoted, std::string_view rest,
                                std::size_t row_bytes) {
  if (rest.empty() && quoted.find('"') == kNowhere) return quoted;
  // Room for the whole row, so that earlier cells never move.
  if (unquoted_.empty()) unquoted_.reserve(row_bytes);
  const std::size_t start = unquoted_.size();
  for (std::size_t at = 0; at < quoted.size(); at += quoted[at] == '"' ? 2 : 1)
    unquoted_ += quoted[at];
  return std::string_view(unquoted_.append(rest)).substr(start);
}

void ColumnRange::add(const ColumnRange& other) {
  if (other.is_empty()) return;
  begin = is_empty() ? other.begin : std::min(begin, other.begin);
  end = std::max(end, other.end);
}

std::optional<std::string_view> whole_row(storage::TextLines& lines, std::string_view line,
                                          std::string_view delimiters) {
  for (std::size_t at = 0; (at = line.find('"', at)) != kNowhere; ++at) {
    if (!starts_cell(line, at, delimiters)) continue;
    if (const std::size_t closing = find_closing_quote(line, at + 1); closing != kNowhere) {
      at = closing;
      continue;
    }
    // After a blank, a quote that its line does not close is a plain character.
    if (at > 0 && delimiters.find(line[at - 1]) == kNowhere) continue;

    const std::int64_t number = lines.end().line - 1;
    for (at = kNowhere; at == kNowhere;) {
      const std::optional<std::string_view> longer =
          with_context([&] { return fmt::format("line {}: a quote is left open", number); },
                       [&] { return lines.extend(); });
      if (!longer && lines.is_cut()) return std::nullopt;
      if (!longer) break;
      at = find_closing_quote(*longer, std::exchange(line, *longer).size());
    }
    // A later row's opening quote must not pass for the closing one.
    if (at == kNowhere || !ends_cell(line, at + 1, delimiters))
      fail<DataError>("line {}: a quote is never closed: close it, or remove it", number);
  }
  return line;
}

}  // namespace feedline

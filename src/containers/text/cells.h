#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/text_lines.h"

// Cells are quoted as Python's csv module reads them: a quote opens only at the start of a cell,
// and within quotes two of them stand for one. Blanks around a cell do not count.

namespace feedline {

/// In the order in which they are tried. A comma may be a decimal mark, so it comes late.
inline constexpr std::string_view kDelimiters = "\t;,|";
/// As a delimiter, it stands for any run of spaces and tabs.
inline constexpr char kBlankRuns = ' ';

/// The cells of a row. They are valid as long as the row's text, and until the next `split`.
class Cells {
 public:
  Cells() = default;
  Cells(std::string_view row, char delimiter) { split(row, delimiter); }
  Cells(const Cells&) = delete;
  Cells& operator=(const Cells&) = delete;

  /// More than 2,097,152 cells are a DataError.
  void split(std::string_view row, char delimiter);

  std::size_t size() const { return cells_.size(); }
  std::string_view operator[](std::size_t position) const { return cells_[position]; }
  /// A cell as text: with the blanks within its quotes, and unless `is_padded` those around a cell
  /// that has no quotes.
  std::string_view exact(std::size_t position, bool is_padded) const {
    return is_padded && !exact_[position].is_quoted ? cells_[position] : exact_[position].text;
  }
  auto begin() const { return cells_.begin(); }
  auto end() const { return cells_.end(); }

 private:
  /// `quoted` lay between quotes, and `rest` followed them.
  std::string_view unquote(std::string_view quoted, std::string_view rest, std::size_t row_bytes);

  struct Exact {
    std::string_view text;
    bool is_quoted;
  };

  std::vector<std::string_view> cells_;
  std::vector<Exact> exact_;
  std::string unquoted_;
};

/// The columns from `begin` up to `end`.
struct ColumnRange {
  /// Widens it to take in `other`.
  void add(const ColumnRange& other);
  bool is_empty() const { return begin == end; }
  std::size_t size() const { return end - begin; }

  std::size_t begin = 0;
  std::size_t end = 0;
};

/// From the first cell that is not empty to the last.
template <class Strings>
ColumnRange filled_range(const Strings& cells) {
  ColumnRange range{0, cells.size()};
  while (!range.is_empty() && cells[range.end - 1].empty()) --range.end;
  while (!range.is_empty() && cells[range.begin].empty()) ++range.begin;
  return range;
}

/// `line`, the last that `lines` gave, with the lines that its quotes run on through. A quote that
/// is never closed is a DataError; none if a stream was cut within it.
std::optional<std::string_view> whole_row(storage::TextLines& lines, std::string_view line,
                                          std::string_view delimiters);

}  // namespace feedline

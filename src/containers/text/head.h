#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "containers/text/cells.h"
#include "storage/text_lines.h"

// One rule holds for the top of every table and list. It may begin with "# " comments and Excel's
// "sep=;". Then a row is data, or the header that names the columns, or a title above that header.
// A row that is none of these is taken for data, and so is an error with its line's number.

namespace feedline {

inline constexpr std::size_t kMostTitleRows = 10;

/// The first rows of a table or a list, read as they are asked for. Blank lines are no rows.
class TextHead {
 public:
  using RowTest = std::function<bool(std::size_t row)>;

  /// Leaves out `skip_rows` rows after the comments.
  explicit TextHead(const storage::Source& text, std::int64_t skip_rows = 0);

  /// The last comment without its mark, where NumPy writes a header.
  const std::string& comment() const { return comment_; }
  /// That of a "sep=" line.
  std::optional<char> delimiter() const { return delimiter_; }

  /// Empty past the last row. Valid as long as the head.
  std::string_view operator[](std::size_t row);
  /// The number of its first line.
  std::int64_t line(std::size_t row);
  /// Where the text goes on after its first `rows` rows.
  storage::TextPosition after(std::size_t rows);

  /// The first row that `is_header`, unless it lies far down, or below one that `is_data`.
  std::optional<std::size_t> find_header(const RowTest& is_header, const RowTest& is_data);

 private:
  struct TextRow {
    std::string text;
    std::int64_t line;
    storage::TextPosition end;
  };

  /// `line` is the last that was read.
  TextRow row_from(std::string_view line);

  storage::Source text_;
  std::unique_ptr<storage::TextLines> lines_;
  std::string comment_;
  std::optional<char> delimiter_;
  storage::TextPosition start_;
  std::deque<TextRow> rows_;
};

/// Throws a DataError unless `source` begins like text in UTF-8. `noun` is what it should be.
void require_text(const storage::Source& source, std::string_view noun);
void require_text(std::string_view text, std::string_view noun);

/// A table's file, inflated if need be. What is no text is refused before all of it is inflated.
storage::Source open_table(const storage::Source& file);

/// Whether the cells from `first` on are 0, 1, 2..., as pandas names columns that have no names.
bool counts_columns(const Cells& cells, std::size_t first);

}  // namespace feedline

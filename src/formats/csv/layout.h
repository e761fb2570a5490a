#pragma once

#include <feedline/value.h>

#include <string>
#include <string_view>
#include <vector>

#include "storage/text_lines.h"

namespace feedline {

/// How a CSV file is written, as far as its first rows tell.
struct CsvLayout {
  char delimiter = ',';
  /// Empty without a header.
  std::vector<std::string> names{};
  /// The cells of the header, or else of the first row. 0 if there is no row.
  std::size_t width = 0;
  /// Differs from `width` if only the header or only the rows end in delimiters.
  std::size_t row_width = 0;
  /// Where the rows of data begin.
  storage::TextPosition start{};
  /// The first row has blanks after its delimiters, so those around text are no part of it.
  bool is_padded = false;
};

/// The name in the header, or else the position.
std::string column_name(const CsvLayout& layout, std::size_t column);

/// `options` are the `csv` reader's.
CsvLayout find_csv_layout(const storage::Source& text, const Options& options);

/// The columns that `columns=` chooses. Empty if it is not given.
Value::List chosen_columns(const Options& options);

/// Whether the start of a file is that of a table of numbers.
bool looks_like_table(std::string_view head);

}  // namespace feedline

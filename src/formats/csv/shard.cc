#include "formats/csv/shard.h"

#include "containers/text/head.h"
#include "core/text.h"

namespace feedline {
namespace {

// Each row of the index also says what holds for the rows up to it.
constexpr int kFilledBeginColumn = 3;
constexpr int kFilledEndColumn = 4;
constexpr int kRowsWithValuesColumn = 5;

void scan_rows(const storage::Source& text, const storage::Index::Add& add, char delimiter,
               std::size_t width, storage::TextPosition start) {
  storage::TextLines lines(text, start);
  Cells cells;
  ColumnRange filled;
  std::int64_t rows = 0;
  std::int64_t rows_with_values = 0;
  while (const std::optional<std::string_view> line = lines.next_raw()) {
    const bool has_tabs = delimiter == '\t' && line->find('\t') != std::string_view::npos;
    if (!has_tabs && trim(*line).empty()) continue;
    const std::optional<std::string_view> row = whole_row(lines, *line, {&delimiter, 1});
    if (!row) return;

    ++rows;
    if (row->find_first_not_of(delimiter) != std::string_view::npos) rows_with_values = rows;
    if (filled.size() < width) {
      with_context([&] { return fmt::format("line {}", lines.number()); },
                   [&] { cells.split(*row, delimiter); });
      if (cells.size() == width) filled.add(filled_range(cells));
    }
    add({lines.start().offset, std::ssize(*row), lines.number(),
         static_cast<std::int64_t>(filled.begin), static_cast<std::int64_t>(filled.end),
         rows_with_values});
  }
}

storage::Index::Scan scan_of(const CsvLayout& layout) {
  return [delimiter = layout.delimiter, width = layout.row_width, start = layout.start](
             const storage::Source& text, const storage::Index::Add& add) {
    scan_rows(text, add, delimiter, width, start);
  };
}

}  // namespace

std::unique_ptr<CsvShard> CsvShard::open(const FileSystem& fs, const std::string& path,
                                         const Options& options) {
  const storage::Source text = open_table(storage::Source(fs, path));
  return std::make_unique<CsvShard>(text, find_csv_layout(text, options));
}

CsvShard::CsvShard(storage::Source text, CsvLayout layout)
    : LineShard(
          std::move(text),
          fmt::format("csv 2 {} {} {}", layout.delimiter, layout.row_width, layout.start.offset),
          scan_of(layout), kRowsWithValuesColumn + 1),
      layout_(std::move(layout)) {
  // Spreadsheets export the rows below a table as bare delimiters.
  if (size() == index().size()) keep_range(0, total(kRowsWithValuesColumn, 0));
}

ColumnRange CsvShard::used_columns() const {
  ColumnRange used{static_cast<std::size_t>(total(kFilledBeginColumn, 0)),
                   static_cast<std::size_t>(total(kFilledEndColumn, 0))};
  used.add(filled_range(layout_.names));
  return used;
}

}  // namespace feedline

#include "formats/csv/by_column.h"

#include <algorithm>
#include <numeric>

#include "containers/text/head.h"
#include "containers/text/numbers.h"
#include "core/options.h"
#include "core/schema.h"
#include "formats/csv/column_finder.h"
#include "formats/csv/layout.h"
#include "formats/tables.h"

namespace feedline {
namespace {

/// Those of `columns=` and `label=`, or else all.
std::vector<std::size_t> wanted_columns(const CsvLayout& layout, const Options& options) {
  std::vector<std::size_t> columns(options["columns"].is_null() ? layout.width : 0);
  std::iota(columns.begin(), columns.end(), 0);
  ColumnFinder find(layout.names, layout.width);
  for (const Value& column : chosen_columns(options)) columns.push_back(find(column));
  if (!options["label"].is_null()) columns.push_back(find(options["label"]));
  return columns;
}

}  // namespace

bool has_text_column(const FileSystem& fs, const std::string& path, const Options& options) try {
  const storage::Source text = open_table(storage::Source(fs, path));
  const CsvLayout layout = find_csv_layout(text, options);
  std::vector<std::size_t> candidates = wanted_columns(layout, options);
  std::vector<bool> has_word(layout.width);
  storage::TextLines lines(text, layout.start);
  for (std::int64_t row = 0; row < SchemaInference::kSamples; ++row) {
    const std::optional<std::string_view> line = lines.next_raw();
    if (!line) break;
    const Cells cells(whole_row(lines, *line, {&layout.delimiter, 1}).value_or(""),
                      layout.delimiter);
    if (cells.size() != layout.row_width && cells.size() != layout.width) continue;
    std::erase_if(candidates, [&](std::size_t column) {
      if (column >= cells.size() || is_missing(cells[column])) return false;
      // Numbers with the other decimal mark are a mistake to report.
      has_word[column] = !parse_real(cells[column], '.') && !parse_real(cells[column], ',');
      return !has_word[column];
    });
  }
  return std::ranges::any_of(candidates, [&](std::size_t column) { return has_word[column]; });
} catch (const Error&) {
  return false;  // Opening meets it again, and names the file.
}

std::shared_ptr<const Reader> open_by_column(const OpenRequest& request,
                                             const std::vector<std::string>& files) {
  const Options& options = request.options;
  require(!is_given(options, "dtype"),
          "dtype= is for the one field data: declare the types of columns with features=");
  OpenRequest named = request;
  Named<std::string> label;
  if (any_given(options, {"columns", "label"})) {
    const CsvLayout layout = with_context(files[0], [&] {
      return find_csv_layout(open_table(storage::Source(*request.file_system, files[0])), options);
    });
    std::vector<std::string> names;
    for (const std::size_t column : wanted_columns(layout, options))
      names.push_back(column_name(layout, column));
    if (is_given(options, "columns")) named.options.set("columns", names);
    if (is_given(options, "label")) label.append(names.back(), "label");
  }
  const Dataset dataset(table::open_tables(csv_tables(options), named, files));
  return label.empty() || label.contains("label") ? dataset.reader()
                                                  : dataset.rename(label).reader();
}

}  // namespace feedline

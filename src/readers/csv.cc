#include <algorithm>
#include <cmath>

#include "core/bytes.h"
#include "core/text.h"
#include "readers/formats.h"
#include "readers/lines.h"
#include "readers/shard_files.h"

namespace feedline {
namespace {

using Cells = std::vector<std::string_view>;
using Strings = std::vector<std::string>;

constexpr std::string_view kDelimiters = "\t;,|";

/// Cells without their quotes and blanks. A space as the delimiter stands for any run of blanks.
void split(std::string_view line, char delimiter, Cells& cells) {
  cells.clear();
  if (delimiter == ' ') line = trim(line);
  while (true) {
    const std::size_t first = std::min(line.find_first_not_of(' '), line.size());
    std::size_t from = delimiter == ' ' ? first : 0;
    // A doubled quote closes the cell and opens it again.
    for (std::size_t quote = first; line.substr(quote).starts_with('"'); quote = from)
      from = std::min(line.find('"', quote + 1), line.size() - 1) + 1;
    const std::size_t end = std::min(line.find(delimiter, from), line.size());
    std::string_view cell = trim(line.substr(0, end));
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"')
      cell = trim(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    if (end == line.size()) return;
    line.remove_prefix(end + 1);
  }
}

/// The first that cuts the line. A comma may be a decimal mark, so tabs and semicolons go before
/// it.
char find_delimiter(std::string_view line) {
  Cells cells;
  for (const char candidate : kDelimiters) {
    split(line, candidate, cells);
    if (cells.size() > 1) return candidate;
  }
  split(line, ' ', cells);
  return cells.size() > 1 &&
                 std::ranges::all_of(cells, [](auto cell) { return parse_float(cell).has_value(); })
             ? ' '
             : ',';
}

/// Comments count only above the table: below, "#N/A" may start a row.
void scan_rows(const storage::Source& text, const storage::Index::Add& add) {
  bool has_begun = false;
  for_each_line(text, true, [&](const Line& line) {
    has_begun |= !line.text.starts_with("# ") && trim(line.text) != "#";
    if (has_begun) add({line.offset, std::ssize(line.text), line.number});
  });
}

class CsvShard final : public LineShard {
 public:
  CsvShard(const std::string& path, const Options& options)
      : LineShard(storage::Source(path).unpacked(), "csv 1", scan_rows, 3),
        decimal_comma_(options["decimal"].string() == ",") {
    const std::int64_t rows = index().size();
    const std::int64_t first = std::min(options["skip_rows"].integer(), rows);
    if (first == rows) {
      keep_range(first, size());
      return;
    }
    const Tensor top = line(first);
    delimiter_ = options["delimiter"].is_null() ? find_delimiter(as_text(top.bytes()))
                                                : options["delimiter"].string()[0];
    Cells cells;
    split(as_text(top.bytes()), delimiter_, cells);
    width_ = cells.size();
    const bool has_header = options["header"].is_null()
                                ? is_header(cells, first + 1 < rows ? line(first + 1) : Tensor())
                                : options["header"].boolean();
    if (has_header) names_.assign(cells.begin(), cells.end());
    const std::int64_t begin = first + (has_header ? 1 : 0);
    // Spreadsheets export the rows below a table as bare delimiters.
    std::int64_t end = size();
    while (end > begin && end <= rows &&
           as_text(line(end - 1).bytes()).find_first_not_of(delimiter_) == std::string_view::npos)
      --end;
    keep_range(begin, end);
  }

  char delimiter() const { return delimiter_; }
  /// 0 if the file is empty.
  std::size_t width() const { return width_; }
  const Strings& names() const { return names_; }

  /// NaN for an empty cell, and none for text.
  std::optional<float> parse(std::string_view cell) const {
    if (cell.empty()) return NAN;
    if (!decimal_comma_) return parse_float(cell);
    std::string with_point(cell);
    std::ranges::replace(with_point, ',', '.');
    return cell.find('.') == std::string_view::npos ? parse_float(with_point) : std::nullopt;
  }

 private:
  /// A header has text and no number. A row of data may have both, in columns that keep to one
  /// kind.
  bool is_header(const Cells& cells, const Tensor& next_line) const {
    Cells below;
    split(as_text(next_line.bytes()), delimiter_, below);
    const auto is_number = [&](std::string_view cell) { return !cell.empty() && parse(cell); };
    const auto numbers = std::ranges::count_if(cells, is_number);
    for (std::size_t i = 0; i < std::min(cells.size(), below.size()); ++i) {
      if (parse(cells[i]) || !is_number(below[i])) continue;
      if (numbers == 0) return true;
      fail<DataError>(
          "its first row has numbers, but also '{:.40}' above one: say header=True or header=False",
          cells[i]);
    }
    return numbers == 0 && !std::ranges::all_of(cells, &std::string_view::empty);
  }

  bool decimal_comma_;
  char delimiter_ = ',';
  std::size_t width_ = 0;
  Strings names_;
};

class CsvReader final : public Sharded<CsvShard> {
 public:
  CsvReader(const Strings& paths, const Options& options)
      : Sharded("csv", shard_files(paths, {".csv", ".tsv"}), options,
                [options](const std::string& path, std::size_t /*position*/) {
                  return std::make_unique<CsvShard>(path, options);
                }) {
    std::size_t first = 0;
    while (!is_lazy() && own_shard(first).width() == 0 && first + 1 < shard_count()) ++first;
    model_ = &own_shard(first);
    if (model_->width() == 0) fail<DataError>("{}: it is empty", path(first));

    if (!options["label"].is_null()) label_ = find_column(options["label"]);
    const Value& chosen = options["columns"];
    if (chosen.is_null()) {
      for (std::size_t column = 0; column < model_->width(); ++column) columns_.push_back(column);
      // A delimiter at the end of the header starts no column.
      if (!model_->names().empty() && model_->names().back().empty()) columns_.pop_back();
    } else {
      for (const Value& column : chosen.is<Value::List>() ? chosen.list() : Value::List{chosen})
        columns_.push_back(find_column(column));
    }
    std::erase_if(columns_, [&](std::size_t column) { return column == label_; });

    const DType dtype = parse_dtype(options["dtype"].string());
    require(dtype == DType::float32 || dtype == DType::int32 || dtype == DType::int64,
            "dtype must be float32, int32 or int64");
    schema_ = {{"data", {dtype, {std::ssize(columns_)}}}};
    if (label_) schema_.append("label", {dtype});
    Value::List names;
    for (const std::size_t column : columns_) names.push_back(name_of(column));
    metadata_ = {{"columns", names}};
  }

 private:
  Value name_of(std::size_t column) const {
    return model_->names().empty() ? Value(column) : Value(model_->names()[column]);
  }

  std::size_t find_column(const Value& wanted) const {
    const Strings& names = model_->names();
    if (wanted.is<std::string>()) {
      const auto found = std::ranges::find(names, wanted.string());
      require(std::ranges::count(names, wanted.string()) <= 1,
              "several columns are named '{}': give its position", wanted.string());
      if (found != names.end()) return found - names.begin();
      if (!parse_number<std::int64_t>(wanted.string()))
        detail::throw_unknown_name("column", wanted.string(), names);
    }
    const std::int64_t position = wanted.is<std::string>()
                                      ? parse_number<std::int64_t>(wanted.string()).value_or(0)
                                      : wanted.integer();
    const auto width = static_cast<std::int64_t>(model_->width());
    require(position >= -width && position < width, "there is no column {} among {}", position,
            width);
    return position < 0 ? position + width : position;
  }

  void read_record(const CsvShard& shard, std::int64_t record, Row row) const override {
    if (&shard != model_ && !shard.names().empty() && shard.names() != model_->names())
      fail<DataError>("its header differs from the first file's");
    const Tensor line = shard.line(record);
    thread_local Cells cells;
    split(as_text(line.bytes()), shard.delimiter(), cells);
    if (cells.size() != model_->width()) {
      fail<DataError>("it has {} cells, but the first row has {}: skip_rows= passes over a title",
                      cells.size(), model_->width());
    }
    switch (schema_.at(0).value.dtype) {
      case DType::int32: return write(cells, parse_number<std::int32_t>, row);
      case DType::int64: return write(cells, parse_number<std::int64_t>, row);
      default: return write(cells, [&](std::string_view cell) { return shard.parse(cell); }, row);
    }
  }

  template <class Parse>
  void write(const Cells& cells, const Parse& parse, Row row) const {
    using T = std::invoke_result_t<Parse, std::string_view>::value_type;
    const auto number = [&](std::size_t column) {
      if (const std::optional<T> value = parse(cells[column])) return *value;
      fail<DataError>(
          "column {} holds '{:.40}', which is no {}: choose others with columns=, or see decimal=",
          to_json(name_of(column)), cells[column],
          std::is_integral_v<T> ? to_string(dtype_of<T>()) : "number");
    };
    if (row[0] != nullptr) {
      std::ranges::transform(
          columns_, reinterpret_cast<T*>(row[0]->allocate({std::ssize(columns_)}).data()), number);
    }
    if (label_ && row[1] != nullptr) row[1]->set_scalar(number(*label_));
  }

  const CsvShard* model_ = nullptr;
  std::vector<std::size_t> columns_;
  std::optional<std::size_t> label_;
};

bool looks_like_table(std::string_view head) {
  Cells cells;
  head = head.substr(std::min(head.find('\n'), head.size()));
  const std::string_view second_line = trim(head).substr(0, trim(head).find('\n'));
  split(second_line, find_delimiter(second_line), cells);
  const auto numbers =
      std::ranges::count_if(cells, [](auto cell) { return parse_float(cell).has_value(); });
  return cells.size() > 1 && 2 * numbers >= std::ssize(cells) &&
         second_line.find(':') == std::string_view::npos;
}

}  // namespace

Format csv_format() {
  using enum OptionType;
  return {
      .name = "csv",
      .summary = "Tables of numbers: the fields data and, on request, label.",
      .options =
          {{"columns", json, {}, "The columns of data, by name or position; by default all."},
           {"label", json, {}, "A column to take out as the label."},
           {"header",
            boolean,
            {},
            "Whether the first row names the columns; by default, found out."},
           {"delimiter", string, {}, "What separates cells; by default, found out."},
           {"decimal", string, ".", "The decimal mark: a point or a comma."},
           {"dtype", string, "float32", "float32, int32 or int64."},
           {"skip_rows", integer, 0,
            "Rows before the table, not counting blank ones and comments."},
           samples_per_shard_option()},
      .detect =
          [](const Probe& probe) {
            return has_ending(probe.path, {".csv", ".tsv"}) || looks_like_table(probe.head);
          },
      .open =
          [](const Strings& paths, const Options& options) {
            require(options["delimiter"].is_null() || options["delimiter"].string().size() == 1,
                    "delimiter must be one character");
            require(options["decimal"] == "." || options["decimal"] == ",",
                    "decimal must be '.' or ','");
            require(options["skip_rows"].integer() >= 0, "skip_rows must not be negative");
            return std::make_shared<CsvReader>(paths, options);
          },
  };
}

}  // namespace feedline

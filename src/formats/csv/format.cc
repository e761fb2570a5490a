#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "containers/shard_files.h"
#include "containers/table/reader.h"
#include "containers/text/cells.h"
#include "containers/text/numbers.h"
#include "core/bytes.h"
#include "core/text.h"
#include "formats/csv/by_column.h"
#include "formats/csv/column_finder.h"
#include "formats/csv/shard.h"
#include "formats/registry/built_in.h"

namespace feedline {
namespace {

class CsvReader final : public Sharded<CsvShard> {
 public:
  CsvReader(const OpenRequest& request, const std::vector<std::string>& files)
      : Sharded("csv", request, files,
                [options = request.options](const FileSystem& fs, const std::string& path,
                                            std::size_t /*position*/) {
                  return CsvShard::open(fs, path, options);
                }),
        decimal_(request.options["decimal"].string()[0]),
        may_round_(request.options["dtype"] == "float32") {
    find_table();
    ColumnFinder find(names_, table_.end);
    if (!request.options["label"].is_null()) label_ = find(request.options["label"]);
    for (const Value& column : chosen_columns(request.options)) columns_.push_back(find(column));
    if (request.options["columns"].is_null()) {
      for (std::size_t column = table_.begin; column < table_.end; ++column)
        columns_.push_back(column);
    }
    std::erase_if(columns_, [&](std::size_t column) { return column == label_; });

    const DType dtype = request.options["dtype"].is_null()
                            ? DType::float32
                            : parse_dtype(request.options["dtype"].string());
    require(dtype == DType::float32 || dtype == DType::float64 || dtype == DType::int32 ||
                dtype == DType::int64,
            "dtype must be float32, float64, int32 or int64");
    schema_ = {{"data", {dtype, {std::ssize(columns_)}}}};
    if (label_) schema_.append("label", {dtype});
    Value::List names;
    names.reserve(columns_.size());
    for (const std::size_t column : columns_) names.push_back(name_of(column));
    metadata_.append("columns", std::move(names));
  }

 private:
  /// The first file that has any row sets the columns.
  void find_table() {
    const std::size_t known = is_lazy() ? 1 : shard_count();
    std::size_t first = 0;
    while (own_shard(first).layout().width == 0 && first + 1 < known) ++first;
    model_ = &own_shard(first);
    const CsvLayout& layout = model_->layout();
    if (layout.width == 0) fail<DataError>("{}: it is empty", path(first));

    for (std::size_t position = first; position < known; ++position)
      table_.add(own_shard(position).used_columns());
    table_.end = std::min(table_.end, layout.width);
    if (table_.begin >= table_.end) table_ = {0, layout.width};
    if (!layout.names.empty()) names_ = std::span(layout.names).first(table_.end);
  }

  Value name_of(std::size_t column) const {
    return names_.empty() ? Value(column) : Value(names_[column]);
  }

  void check_header(const std::vector<std::string>& own) const {
    if (own.empty()) return;
    if (own.size() < table_.end || !std::ranges::equal(std::span(own).first(table_.end), names_))
      fail<DataError>("its header differs from the first file's");
  }

  void check_width(const Cells& cells, const CsvLayout& layout) const {
    const bool is_like_the_top = cells.size() == layout.width || cells.size() == layout.row_width;
    if (!is_like_the_top || cells.size() < table_.end) {
      fail<DataError>("it has {} cells, but the first row has {}: skip_rows= passes over a title",
                      cells.size(), is_like_the_top ? model_->layout().width : layout.width);
    }
    const ColumnRange filled = filled_range(cells);
    if (!filled.is_empty() && (filled.begin < table_.begin || filled.end > table_.end)) {
      fail<DataError>("it has a value outside the {} columns that the top of the table has",
                      table_.size());
    }
  }

  void read_record(const CsvShard& shard, std::int64_t record, const Context& context,
                   Row row) const override {
    if (&shard != model_) check_header(shard.layout().names);
    const Tensor line = shard.line(record, context.gatherer);
    thread_local Cells cells;
    cells.split(as_text(line.bytes()), shard.layout().delimiter);
    check_width(cells, shard.layout());
    switch (schema_.at(0).value.dtype) {
      case DType::int32: return write<std::int32_t>(cells, row);
      case DType::int64: return write<std::int64_t>(cells, row);
      case DType::float64: return write<double>(cells, row);
      default: return write<float>(cells, row);
    }
  }

  template <class T>
  void write(const Cells& cells, Row row) const {
    const auto value = [&](std::size_t column) { return parse<T>(cells[column], column); };
    if (row[0] != nullptr) {
      std::ranges::transform(
          columns_, reinterpret_cast<T*>(row[0]->allocate({std::ssize(columns_)}).data()), value);
    }
    if (label_ && row[1] != nullptr) row[1]->set_scalar(value(*label_));
  }

  template <std::integral T>
  T parse(std::string_view cell, std::size_t column) const {
    const std::optional<std::int64_t> integer = parse_integer(cell, decimal_);
    if (integer && std::in_range<T>(*integer)) return static_cast<T>(*integer);
    if (is_missing(cell))
      refuse(cell, column, "which is a missing value: only a float dtype has NaN for it");
    refuse(cell, column,
           fmt::format("which is no {}: choose others with columns=, or another dtype",
                       to_string(dtype_of<T>())));
  }

  template <std::floating_point T>
  T parse(std::string_view cell, std::size_t column) const {
    const std::optional<double> real = parse_real(cell, decimal_);
    if (!real && is_missing(cell)) return std::numeric_limits<T>::quiet_NaN();
    if (!real)
      refuse(cell, column, "which is no number: choose others with columns=, or see decimal=");
    // Below this, every integer is exact.
    constexpr auto kExact = static_cast<double>(std::int64_t{1} << std::numeric_limits<T>::digits);
    const auto value = static_cast<T>(*real);
    if (std::abs(*real) >= kExact && !may_round_ && is_changed(cell, *real, value)) {
      refuse(cell, column,
             std::is_same_v<T, float>
                 ? R"(which float32 cannot hold: give dtype="float64", or dtype="float32" to round)"
                 : R"(which float64 cannot hold: give dtype="int64")");
    }
    return value;
  }

  /// Whether a number overflowed, or one that is written out as an integer, such as an id, was
  /// rounded.
  bool is_changed(std::string_view cell, double real, double value) const {
    if (std::isinf(value)) return !std::isinf(real);
    if (real != std::trunc(real) || cell.find_first_of("eE") != std::string_view::npos)
      return false;
    const std::optional<std::int64_t> integer = parse_integer(cell, decimal_);
    return value != real ||
           (integer && (value >= 0x1p63 || static_cast<std::int64_t>(value) != *integer));
  }

  [[noreturn]] void refuse(std::string_view cell, std::size_t column, std::string_view why) const {
    fail<DataError>("column {} holds '{:.40}', {}", to_json(name_of(column)), cell, why);
  }

  char decimal_;
  bool may_round_;
  const CsvShard* model_ = nullptr;
  /// The cells of a row that are columns. Positions still count from the row's start.
  ColumnRange table_;
  std::span<const std::string> names_;
  std::vector<std::size_t> columns_;
  std::optional<std::size_t> label_;
};

std::shared_ptr<const Reader> open_csv(const OpenRequest& request) {
  const Options& options = request.options;
  require(options["delimiter"].is_null() || options["delimiter"].string().size() == 1,
          "delimiter must be one character");
  require(options["decimal"] == "." || options["decimal"] == ",", "decimal must be '.' or ','");
  require(options["skip_rows"].integer() >= 0, "skip_rows must not be negative");
  const std::vector<std::string> files = shard_files(request, {".csv", ".tsv"});
  const bool needs_columns = any_given(options, {"files", "features", "default"});
  const bool is_by_column =
      options["by_column"].is_null()
          ? needs_columns || (!is_given(options, "dtype") &&
                              has_text_column(*request.file_system, files[0], options))
          : options["by_column"].boolean();
  if (is_by_column) return open_by_column(request, files);
  require(!needs_columns, "files=, features= and default= need by_column=True");
  return std::make_shared<CsvReader>(request, files);
}

}  // namespace

Format csv_format() {
  using enum OptionType;
  OptionTable options = {
      {"columns", json, {}, "The columns to read, by name or position; by default all."},
      {"label", json, {}, "A column to take out as the label."},
      {"header", boolean, {}, "Whether a row names the columns; by default, found out."},
      {"delimiter", string, {}, "What separates cells; by default, found out."},
      {"decimal", string, ".", "The decimal mark: a point or a comma."},
      {"dtype",
       string,
       {},
       "float32, float64, int32 or int64. By default float32, but no integer is rounded."},
      {"skip_rows", integer, 0, "Rows before the table, not counting blank ones and comments."},
      {"by_column",
       boolean,
       {},
       "Gives a field for each column. By default, if one holds only text in the first rows."}};
  std::ranges::copy_if(table::table_options(), std::back_inserter(options),
                       [](const OptionSpec& spec) { return spec.name != "columns"; });
  return {
      .name = "csv",
      .summary = "CSV files: numbers as the fields data and label, or a field for each column.",
      .options = std::move(options),
      .open = open_csv,
      .claim =
          [](const Probe& probe) {
            const bool fits =
                has_ending(probe.path, {".csv", ".tsv"}) || looks_like_table(probe.head);
            return fits && !probe.is_folder ? claims::guess : claims::none;
          },
      .other_names = {"tsv"},
  };
}

}  // namespace feedline

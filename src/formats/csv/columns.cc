#include <algorithm>
#include <set>

#include "containers/table/stored_type.h"
#include "containers/table/text_shard.h"
#include "containers/text/head.h"
#include "containers/text/numbers.h"
#include "core/progress.h"
#include "core/text.h"
#include "formats/csv/shard.h"
#include "formats/tables.h"

namespace feedline {
namespace {

using table::Kind;

// With so many different words, they are no slips in a column of numbers.
constexpr std::size_t kManyWords = 10;

std::optional<bool> parse_truth(std::string_view cell) {
  if (cell == "True" || cell == "true" || cell == "TRUE") return true;
  return cell == "False" || cell == "false" || cell == "FALSE" ? std::optional(false)
                                                               : std::nullopt;
}

class ColumnCensus {
 public:
  void add(std::string_view cell) {
    if (is_missing(cell)) {
      ++(cell.empty() ? empty_ : missing_);
    } else if (parse_number<std::int64_t>(cell)) {
      ++integers_;
    } else if (cell.size() > kLongestExact &&
               cell.find_first_not_of("-0123456789") == std::string_view::npos) {
      has_long_integers_ = true;
    } else if (parse_real(cell, '.') || parse_real(cell, ',')) {
      // One with the other decimal mark is an error when it is read.
      ++reals_;
    } else {
      ++(parse_truth(cell) ? truths_ : words_);
      if (distinct_.size() < kManyWords) distinct_.insert(Hash().add(cell).value());
    }
  }

  table::Type type(std::string name) const {
    table::Type type{.name = std::move(name), .kind = Kind::number};
    const std::int64_t numbers = integers_ + reals_;
    if (empty_ + missing_ > 0) type.nulls = table::Nulls::present;
    if (numbers + words_ == 0 && !has_long_integers_) {
      type.kind = truths_ > 0 ? Kind::number : Kind::null;
      if (truths_ > 0) type.dtype = DType::boolean;
    } else if (has_long_integers_ || words_ + truths_ > numbers || distinct_.size() == kManyWords) {
      type.kind = Kind::text;
    } else if (reals_ == 0) {
      type.dtype = DType::int64;
    }
    return type;
  }

 private:
  // An integer past int64 is an id, which a float would round.
  static constexpr std::size_t kLongestExact = 18;

  std::int64_t empty_ = 0;
  std::int64_t missing_ = 0;
  std::int64_t integers_ = 0;
  std::int64_t reals_ = 0;
  std::int64_t truths_ = 0;
  std::int64_t words_ = 0;
  bool has_long_integers_ = false;
  std::set<std::uint64_t> distinct_;
};

bool has_layout_width(const Cells& cells, const CsvLayout& layout) {
  return cells.size() == layout.width || cells.size() == layout.row_width;
}

table::Type scan_columns(const CsvShard& rows) {
  const CsvLayout& layout = rows.layout();
  std::vector<ColumnCensus> columns(std::min(layout.width, layout.row_width));
  Progress progress("Finding the columns' types", rows.size());
  Cells cells;
  for (std::int64_t row = 0;
       row < rows.size() - (rows.source().end() == storage::StreamEnd::complete ? 0 : 1); ++row) {
    const Tensor line = rows.line(row);
    cells.split(as_text(line.bytes()), layout.delimiter);
    for (std::size_t i = 0; i < columns.size() && has_layout_width(cells, layout); ++i)
      columns[i].add(cells[i]);
    progress.advance(1);
    progress.poll();
  }
  table::Type table{.kind = Kind::record};
  for (std::size_t i = 0; i < columns.size(); ++i) table.children.push_back(columns[i].type(""));
  return table;
}

class CsvCursor final : public table::Cursor {
 public:
  CsvCursor(const CsvShard& rows, char decimal, const storage::Gatherer* gatherer)
      : rows_(rows), decimal_(decimal), gatherer_(gatherer) {}

  void seek(std::int64_t row) override {
    const CsvLayout& layout = rows_.layout();
    line_ = rows_.line(row, gatherer_);
    cells_.split(as_text(line_.bytes()), layout.delimiter);
    const ColumnRange used = rows_.used_columns();
    if (!has_layout_width(cells_, layout) ||
        filled_range(cells_).end > std::min(used.end, layout.width)) {
      fail<DataError>(
          "it has {} cells, but the first row has {}: a cell that holds the delimiter needs quotes",
          cells_.size(), layout.width);
    }
  }

  void read(table::ColumnPath column, table::CellWriter& out) override {
    const table::Type& type = *column[0];
    const std::string_view cell = cells_[type.id];
    if (type.kind == Kind::text || out.wants_text()) {
      const std::string_view text = cells_.exact(type.id, rows_.layout().is_padded);
      return text.empty() ? out.null() : out.text(text);
    }
    if (is_missing(cell)) return out.null();
    if (const auto integer = parse_number<std::int64_t>(cell)) return out.number(*integer);
    if (const auto real = parse_real(cell, decimal_)) return out.number(*real);
    if (type.dtype == DType::boolean) return out.number(parse_truth(cell) == true);
    fail<DataError>(
        "it holds '{:.40}' among numbers: see decimal=, or declare it as Feature(str) with "
        "features=",
        cell);
  }

 private:
  const CsvShard& rows_;
  char decimal_;
  const storage::Gatherer* gatherer_;
  Tensor line_;
  Cells cells_;
};

class ColumnShard final : public table::TextShard<CsvShard> {
 public:
  ColumnShard(std::unique_ptr<const CsvShard> rows, table::Type type, char decimal)
      : TextShard(std::move(rows), std::move(type)), decimal_(decimal) {}

  std::unique_ptr<table::Cursor> cursor(const storage::Gatherer* gatherer) const override {
    return std::make_unique<CsvCursor>(lines(), decimal_, gatherer);
  }

 private:
  char decimal_;
};

std::unique_ptr<table::TableShard> open_columns(const storage::Source& file,
                                                const Options& options) {
  const storage::Source text = open_table(file);
  auto rows = std::make_unique<CsvShard>(text, find_csv_layout(text, options));
  const CsvLayout& layout = rows->layout();
  const char decimal = options["decimal"].string()[0];
  const table::Type all = table::cached_type(
      text, fmt::format("csv {} {} {}", layout.delimiter, layout.width, layout.start.offset),
      [&] { return scan_columns(*rows); });

  table::Type type{.kind = Kind::record};
  const ColumnRange used = rows->used_columns();
  for (std::size_t i = used.begin; i < std::min(used.end, all.children.size()); ++i) {
    table::Type& column = type.children.emplace_back(all.children[i]);
    column.name = column_name(layout, i);
    column.id = i;
  }
  table::rename_repeats(type);
  return std::make_unique<ColumnShard>(std::move(rows), std::move(type), decimal);
}

}  // namespace

table::TableFormat csv_tables(const Options& options) {
  return {"csv", [options](const storage::Source& file) { return open_columns(file, options); },
          Kind::text};
}

}  // namespace feedline

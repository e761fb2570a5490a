#include "formats/csv/layout.h"

#include <algorithm>
#include <unordered_set>

#include "containers/text/head.h"
#include "containers/text/numbers.h"
#include "core/error.h"
#include "core/text.h"

namespace feedline {
namespace {

struct CellCounts {
  CellCounts(const Cells& cells, char decimal) {
    for (const std::string_view cell : cells) {
      if (cell.empty()) continue;
      ++(is_missing(cell) ? missing : parse_real(cell, decimal) ? numbers : words);
    }
  }

  bool could_be_header() const { return words > 0 && numbers == 0; }
  bool is_numeric() const { return words == 0 && numbers + missing > 0; }
  std::size_t filled() const { return words + numbers + missing; }

  std::size_t words = 0;
  std::size_t numbers = 0;
  std::size_t missing = 0;
};

/// One that cuts `row` and the row `below` it alike goes first, since a name may hold another.
char find_delimiter(std::string_view row, std::string_view below, char decimal) {
  const bool is_last = below.empty();
  if (is_last) below = row;
  const auto width = [](std::string_view text, char delimiter) {
    return Cells(text, delimiter).size();
  };
  const auto has_numbers_between_blanks = [&](std::string_view text) {
    return CellCounts(Cells(text, kBlankRuns), decimal).is_numeric();
  };
  std::string candidates(decimal == ',' ? "\t;|" : kDelimiters);
  if (has_numbers_between_blanks(below) && width(row, kBlankRuns) == width(below, kBlankRuns))
    candidates += kBlankRuns;
  if (decimal == ',' && !parse_real(trim(row), decimal)) candidates += ',';

  std::optional<char> first_that_cuts;
  for (const char candidate : candidates) {
    const std::size_t cells = width(row, candidate);
    if (cells == 1) continue;
    if (is_last || cells == width(below, candidate)) return candidate;
    if (!first_that_cuts) first_that_cuts = candidate;
  }
  if (first_that_cuts) return *first_that_cuts;
  if (width(row, kBlankRuns) > 1 && has_numbers_between_blanks(row)) return kBlankRuns;
  return decimal == ',' ? ';' : ',';
}

class LayoutFinder {
 public:
  LayoutFinder(const storage::Source& text, const Options& options)
      : head_(text, options["skip_rows"].integer()),
        delimiter_(options["delimiter"].is_null() ? head_.delimiter()
                                                  : options["delimiter"].string()[0]),
        decimal_(options["decimal"].string()[0]) {
    if (!options["header"].is_null()) has_header_ = options["header"].boolean();
    Value::List wanted = chosen_columns(options);
    wanted.push_back(options["label"]);
    for (const Value& column : wanted) {
      if (column.is<std::string>() && !parse_number<std::int64_t>(column.string()))
        wanted_names_.insert(to_lower(column.string()));
    }
  }

  CsvLayout find() {
    if (head_[0].empty()) return {.start = head_.after(0)};
    if (has_header_ == false) return layout(0, {});
    const auto header = [&](std::size_t row) { return layout(end_of_header(row), head_[row]); };

    // Names that the user asks for leave no doubt, even if the title or the header holds numbers.
    const auto is_numeric = [&](std::size_t row) { return counts(row).is_numeric(); };
    if (!wanted_names_.empty()) {
      const auto has_name = [&](std::size_t row) { return has_wanted_name(row); };
      if (const auto row = head_.find_header(has_name, is_numeric)) return header(*row);
    }
    if (is_named_by_comment()) return layout(0, head_.comment());

    const auto has_numbers = [&](std::size_t row) { return counts(row).numbers > 0; };
    const auto row =
        head_.find_header([&](std::size_t at) { return is_header(at); },
                          [&](std::size_t at) { return has_numbers(at) || is_numeric(at); });
    if (row) return header(*row);
    return has_header_ || is_first_row_header() ? header(0) : layout(0, {});
  }

 private:
  struct RowFacts {
    char delimiter;
    CellCounts counts;
  };

  char delimiter_of(std::string_view row, std::string_view below) const {
    return delimiter_ ? *delimiter_ : find_delimiter(row, below, decimal_);
  }

  /// Each row is judged by a delimiter of its own, since a title need not have the table's.
  const RowFacts& facts(std::size_t row) {
    for (std::size_t next = facts_.size(); next <= row; ++next) {
      const char delimiter = delimiter_of(head_[next], head_[next + 1]);
      facts_.push_back({delimiter, {Cells(head_[next], delimiter), decimal_}});
    }
    return facts_[row];
  }
  Cells cells(std::size_t row) { return {head_[row], facts(row).delimiter}; }
  CellCounts counts(std::size_t row) { return facts(row).counts; }

  bool has_wanted_name(std::size_t row) {
    // A title may be one such name, but then it is narrower than the table.
    if (counts(row).filled() == 1 && counts(row + 1).could_be_header()) return false;
    return std::ranges::any_of(
        cells(row), [&](std::string_view name) { return wanted_names_.contains(to_lower(name)); });
  }

  /// NumPy's header is a comment, which counts only if the user expects a header.
  bool is_named_by_comment() {
    const std::string& comment = head_.comment();
    if (comment.empty() || !counts(0).is_numeric() ||
        Cells(comment, delimiter_of(comment, head_[0])).size() != cells(0).size())
      return false;
    return has_header_ || !wanted_names_.empty();
  }

  /// A header has words and no number. So may a title, but that is narrower than the row below.
  bool is_header(std::size_t row) {
    const CellCounts own = counts(row);
    if (!own.could_be_header()) return false;
    const CellCounts below = counts(row + 1);
    if (own.filled() == 1) return row == 0 && below.numbers > 0;
    return !below.could_be_header() || below.filled() <= own.filled() || cells(row)[0].empty();
  }

  /// Where a spreadsheet's title stands in for the header, empty rows set it off from the table.
  std::size_t end_of_header(std::size_t header) {
    const bool is_title = cells(header).size() > 1 && filled_range(cells(header)).end == 1;
    std::size_t row = header + 1;
    while (is_title && row <= kMostTitleRows && !head_[row].empty() && counts(row).filled() == 0)
      ++row;
    return row;
  }

  bool is_first_row_header() {
    if (counts(0).could_be_header()) return true;
    const Cells top = cells(0);
    const Cells below(head_[1], facts(0).delimiter);
    if (top[0].empty() && counts_columns(top, 1) && !below[0].empty()) return true;
    if (counts_columns(top, 0) && differs_from_counting(below)) {
      fail<DataError>(
          "line {} counts from 0, as pandas names columns: say header=True or header=False",
          head_.line(0));
    }
    // A row of data may have words and numbers, in columns that keep to one kind.
    for (std::size_t i = 0; i < std::min(top.size(), below.size()); ++i) {
      if (is_missing(top[i]) || parse_real(top[i], decimal_) || !parse_real(below[i], decimal_))
        continue;
      fail<DataError>(
          "line {} has numbers, but also '{:.40}' above one: say header=True or header=False, or "
          "pass over it with skip_rows=",
          head_.line(0), top[i]);
    }
    return false;
  }

  /// Whether a first row of 0, 1, 2... is unlikely to be data, given the row below it.
  bool differs_from_counting(const Cells& row) const {
    constexpr std::size_t kTooLongForChance = 10;
    std::size_t reals = 0;
    std::vector<std::int64_t> integers;
    for (const std::string_view cell : row) {
      if (const auto integer = parse_number<std::int64_t>(cell)) {
        integers.push_back(*integer);
      } else if (parse_real(cell, decimal_)) {
        ++reals;
      }
    }
    const bool ascends =
        std::ranges::adjacent_find(integers, std::greater_equal()) == integers.end();
    return (row.size() > 2 && 2 * reals > row.size()) ||
           (row.size() >= kTooLongForChance && !ascends);
  }

  /// The data begins at row `first`.
  CsvLayout layout(std::size_t first, std::string_view header) {
    const std::string_view top = header.empty() ? head_[first] : header;
    CsvLayout found{
        .delimiter = header.empty() ? facts(first).delimiter : delimiter_of(header, head_[first]),
        .start = head_.after(first)};
    const Cells names(top, found.delimiter);
    found.width = found.row_width = names.size();
    for (std::size_t i = 0; i < names.size(); ++i)
      found.is_padded |= names.exact(i, false) != names.exact(i, true);
    if (header.empty()) return found;
    found.names.assign(names.begin(), names.end());

    const Cells row(head_[first], found.delimiter);
    const Cells& longer = row.size() > names.size() ? row : names;
    if (std::all_of(longer.begin() + std::min(std::ssize(row), std::ssize(names)), longer.end(),
                    std::mem_fn(&std::string_view::empty)))
      found.row_width = row.size();
    return found;
  }

  TextHead head_;
  std::optional<char> delimiter_;
  char decimal_;
  std::optional<bool> has_header_;
  std::unordered_set<std::string> wanted_names_;
  std::vector<RowFacts> facts_;
};

}  // namespace

CsvLayout find_csv_layout(const storage::Source& text, const Options& options) {
  require_text(text, "table");
  return LayoutFinder(text, options).find();
}

std::string column_name(const CsvLayout& layout, std::size_t column) {
  const bool is_named = column < layout.names.size() && !layout.names[column].empty();
  return is_named ? layout.names[column] : std::to_string(column);
}

Value::List chosen_columns(const Options& options) {
  const Value& chosen = options["columns"];
  if (chosen.is_null()) return {};
  return chosen.is<Value::List>() ? chosen.list() : Value::List{chosen};
}

bool looks_like_table(std::string_view head) {
  storage::TextLines lines(head);
  lines.next();
  const std::string_view second = lines.next().value_or("");
  const Cells cells(second, find_delimiter(second, {}, '.'));
  return cells.size() > 1 && 2 * CellCounts(cells, '.').numbers >= cells.size() &&
         second.find(':') == std::string_view::npos;
}

}  // namespace feedline

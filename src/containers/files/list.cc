#include "containers/files/list.h"

#include <algorithm>
#include <optional>

#include "containers/files/filters.h"
#include "containers/text/head.h"
#include "containers/text/numbers.h"
#include "core/error.h"
#include "core/progress.h"
#include "core/settings.h"
#include "core/text.h"
#include "storage/path.h"
#include "storage/path_guard.h"

namespace feedline {
namespace {

constexpr std::string_view kSeparators = " \t,;";
constexpr int kLinesToDetectAList = 8;

/// Spreadsheets pad short rows with separators.
std::string_view without_padding(std::string_view line) {
  return trim(line.substr(0, line.find_last_not_of(kSeparators) + 1));
}

/// What stands before a line's last word, apart from any blanks around it.
char last_separator(std::string_view line) {
  char separator = kBlankRuns;
  for (line = line.substr(0, line.find_last_of(kSeparators) + 1); !line.empty();
       line.remove_suffix(1)) {
    if (line.back() == ',' || line.back() == ';') return line.back();
    if (line.back() == '\t') separator = '\t';
    if (line.back() != '\t' && line.back() != ' ') break;
  }
  return separator;
}

std::optional<Labels::Number> parse_label(std::string_view word) {
  if (const auto integer = parse_number<std::int64_t>(word)) return *integer;
  // An integer too large for int64 must not turn every label into a float.
  if (word.find_first_not_of("+-0123456789") == std::string_view::npos) return std::nullopt;
  if (const auto real = parse_real(word)) return *real;
  return std::nullopt;
}

/// A line in the usual order. Its numbers are taken from the right, so that a name may hold spaces
/// and commas without quotes.
class ListEntry {
 public:
  /// `line` has no padding.
  void parse(std::string_view line) {
    parse(line, last_separator(line));
    // In "a.jpg 1<tab>2" tabs and spaces take turns.
    if (storage::extension(name).find(' ') != std::string_view::npos &&
        last_separator(line) == '\t')
      parse(line, kBlankRuns);
  }

  std::string_view name;
  std::vector<Labels::Number> numbers;
  bool has_empty_cell = false;

 private:
  void parse(std::string_view line, char delimiter) {
    cells_.split(line, delimiter);
    numbers.clear();
    std::size_t last = cells_.size() - 1;
    for (; last > 0; --last) {
      const std::optional<Labels::Number> number = parse_label(cells_[last]);
      if (!number) break;
      numbers.push_back(*number);
      line = trim(line.substr(
          0, delimiter == kBlankRuns ? line.find_last_of(" \t") : line.rfind(delimiter)));
    }
    std::ranges::reverse(numbers);
    // Tabs may also align a single label.
    if (delimiter == '\t' && numbers.size() == 1 && line.find('\t') == std::string_view::npos)
      last = 0;
    has_empty_cell = cells_[last].empty();
    name = last == 0 ? cells_[0] : line;
  }

  Cells cells_;
};

class ListReader {
 public:
  ListReader(const std::string& list_path, FileCatalog& catalog, const ListRules& rules)
      : catalog_(catalog),
        fs_(*catalog.file_system),
        rules_(rules),
        is_known_(rules.has_known_extension ? rules.has_known_extension : has_known_extension),
        guard_(storage::PathGuard::for_list(list_path, rules.trust_paths)) {}

  /// Returns where the files begin.
  storage::TextPosition read_header(const storage::Source& text) {
    TextHead head(text);
    const auto in_line = [&](std::size_t row, const auto& work) {
      return with_context([&] { return fmt::format("line {}", head.line(row)); }, work);
    };
    const auto is_data = [&](std::size_t row) {
      return in_line(row, [&] { return names_a_file(head[row]); });
    };
    const auto is_header = [&](std::size_t row) {
      return has_usual_names(head[row]) && !has_usual_names(head[row + 1]);
    };
    std::optional<std::size_t> header = head.find_header(is_header, is_data);
    if (!header && could_be_header(head[0], head[1]) && !is_data(0)) header = 0;
    if (header) {
      in_line(*header, [&] { take_header(head[*header], head[*header + 1]); });
      return head.after(*header + 1);
    }
    if (has_usual_names(head.comment()) && could_be_header(head.comment(), head[0]))
      with_context("the header in its comment", [&] { take_header(head.comment(), head[0]); });
    return head.after(0);
  }

  void add_line(std::string_view line) {
    if (without_padding(line).empty()) return;
    if (line.find('\0') != std::string_view::npos) fail<DataError>("it holds a NUL byte");
    if (!columns_) return add_in_usual_order(line);
    cells_.split(line, columns_->delimiter);
    const std::size_t wanted = columns_->names.size();
    // Between blanks, the cells of a name that has spaces may add up to the header's by chance.
    const bool may_count = columns_->delimiter != kBlankRuns || !is_in_usual_order_;
    if (may_count && cells_.size() == wanted) return add_by_columns(*columns_);
    if (is_in_usual_order_) return add_in_usual_order(line);
    if (filled_range(cells_).end > wanted)
      fail<DataError>("it has {} cells, but the header has {}", cells_.size(), wanted);
    add_by_columns(*columns_);
  }

 private:
  bool exists(std::string_view name) const {
    guard_.check(catalog_.root, name);
    const auto status =
        fs_.find_status(storage::join(catalog_.root, with_slashes(fs_, catalog_.root, name)));
    return status && !status->is_folder;
  }

  /// Looking for every file would take long, but this hints at a line that was misread.
  bool has_odd_ending(std::string_view name) {
    const std::string_view ending = storage::extension(name);
    if (ending == last_ending_) return false;
    last_ending_ = ending;
    return !is_known_(name);
  }

  bool mentions_known_file(std::string_view line) const {
    const Cells cells(line, header_delimiter(line));
    return std::ranges::any_of(cells, [&](std::string_view cell) {
      return std::ranges::any_of(Cells(cell, kBlankRuns), is_known_);
    });
  }

  bool names_a_file(std::string_view line) {
    if (without_padding(line).empty()) return false;
    entry_.parse(without_padding(line));
    const Cells cells(line, header_delimiter(line));
    return mentions_known_file(line) || exists(entry_.name) ||
           (!cells[0].empty() && exists(cells[0]));
  }

  bool has_usual_names(std::string_view line) const {
    const Cells names(line, header_delimiter(line));
    // In "image 7" the first word is a file's name.
    return has_list_column_name(names) && !mentions_known_file(line) &&
           !parse_label(names[names.size() - 1]);
  }

  /// For a row whose names are not the usual ones, and which may be a bad line.
  bool could_be_header(std::string_view line, std::string_view below) {
    const char delimiter = header_delimiter(line);
    const Cells names(line, delimiter);
    const auto is_name = [](std::string_view name) {
      return name.empty() || (!is_missing(name) && !parse_real(name) &&
                              name.find_first_of("./\\") == std::string_view::npos);
    };
    if (!std::ranges::all_of(names, is_name) && !counts_columns(names, names[0].empty() ? 1 : 0))
      return false;
    if (names.size() > 1 && names.size() == Cells(below, delimiter).size()) return true;
    entry_.parse(without_padding(below));
    return is_known_(entry_.name) && filled_range(names).size() == entry_.numbers.size() + 1;
  }

  void take_header(std::string_view header, std::string_view first_row) {
    columns_.emplace(header, first_row, rules_.extras, is_known_);
    is_in_usual_order_ = columns_->are_in_usual_order();
    if (!columns_->labels.empty()) is_labelled_ = true;
  }

  void add_by_columns(const ListColumns& columns) {
    const auto cell = [&](std::size_t column) {
      return column < cells_.size() ? cells_[column] : std::string_view();
    };
    const auto number = [&](std::size_t column) {
      if (const std::optional<Labels::Number> value = parse_label(cell(column))) return *value;
      fail<DataError>(
          "column '{:.40}' holds '{:.40}', which is no number{}", columns.names[column],
          cell(column),
          columns.labels.size() > 1 ? ": name one column 'label' to use only that" : "");
    };
    numbers_.clear();
    for (const std::size_t column : columns.labels) numbers_.push_back(number(column));
    const std::size_t label_count = numbers_.size();
    for (const std::optional<std::size_t> column : columns.extras)
      numbers_.push_back(column && !is_missing(cell(*column)) ? number(*column) : Labels::Number());
    const std::string_view name = cell(columns.file);
    if (name.empty()) fail<DataError>("it names no file");
    if (has_odd_ending(name) && !exists(name))
      fail<DataError>("'{:.200}' is no file in {}", name, catalog_.root);
    add(name, numbers_, label_count);
  }

  void add_in_usual_order(std::string_view padded) {
    const std::string_view line = without_padding(padded);
    entry_.parse(line);
    if (entry_.has_empty_cell || (entry_.numbers.empty() && trim(padded) != line))
      fail<DataError>("'{:.200}' has an empty cell where a label should be", padded);
    const bool starts_with_number = catalog_.names.size() == 0 && entry_.numbers.empty() &&
                                    parse_label(Cells(line, header_delimiter(line))[0]);
    if ((has_odd_ending(entry_.name) || starts_with_number) && !exists(entry_.name))
      refuse_missing(line, starts_with_number);

    const bool has_label = !entry_.numbers.empty();
    if (has_label != is_labelled_.value_or(has_label)) {
      fail<DataError>("'{:.200}' {}, unlike the lines before it", line,
                      has_label ? "has a label" : "does not end in a number");
    }
    is_labelled_ = has_label;
    std::size_t label_count = entry_.numbers.size();
    if (!rules_.extras.empty()) {
      if (label_count > rules_.extras.size() + 1)
        fail<DataError>("a line is a name, a label, and at most {} more numbers",
                        rules_.extras.size());
      label_count = has_label ? 1 : 0;
    }
    add(entry_.name, entry_.numbers, label_count);
  }

  [[noreturn]] void refuse_missing(std::string_view line, bool starts_with_number) const {
    if (starts_with_number) {
      fail<DataError>(
          "'{:.200}' starts with a number: put the name first, or name the columns in a header",
          line);
    }
    ListEntry inner;
    inner.parse(entry_.name);
    if (!entry_.numbers.empty() && !inner.numbers.empty()) {
      fail<DataError>("'{:.200}' mixes separators: use one kind, and a point for decimals", line);
    }
    fail<DataError>("'{:.200}' is neither a file in {} nor such a name followed by numbers{}", line,
                    catalog_.root,
                    catalog_.names.size() == 0 ? " (a title needs '# ' before it)" : "");
  }

  /// `numbers` are the label's, and then the extras.
  void add(std::string_view name, std::span<const Labels::Number> numbers,
           std::size_t label_count) {
    guard_.check(catalog_.root, name);
    if (rules_.take_extras) {
      extras_.assign(rules_.extras.size(), 0);
      std::ranges::transform(numbers.subspan(label_count), extras_.begin(), [](auto number) {
        return std::visit([](auto value) { return static_cast<double>(value); }, number);
      });
      rules_.take_extras(extras_);
    }
    catalog_.names.push_back(with_slashes(fs_, catalog_.root, name));
    if (label_count > 0) {
      catalog_.labels.push_back(numbers.first(label_count));
    } else {
      catalog_.labels.push_back(0);
    }
  }

  FileCatalog& catalog_;
  const FileSystem& fs_;
  const ListRules& rules_;
  std::function<bool(std::string_view)> is_known_;
  storage::PathGuard guard_;

  std::optional<ListColumns> columns_;
  bool is_in_usual_order_ = true;
  std::optional<bool> is_labelled_;
  std::optional<std::string> last_ending_;

  // Kept from line to line for their memory.
  ListEntry entry_;
  Cells cells_;
  std::vector<Labels::Number> numbers_;
  std::vector<double> extras_;
};

}  // namespace

std::string with_slashes(const FileSystem& fs, std::string_view root, std::string_view name) {
  std::string path(name);
  if (name.find('\\') != std::string_view::npos && !fs.find_status(storage::join(root, name)))
    std::ranges::replace(path, '\\', '/');
  return path;
}

void read_file_list(const std::string& list_path, FileCatalog& catalog, const ListRules& rules) {
  const storage::Source text(*catalog.file_system, list_path);
  with_context(list_path, [&] {
    // All of its names are kept in memory.
    checked_sample_bytes(text.size());
    require_text(text, "list");
    Progress progress("Reading the list");
    ListReader reader(list_path, catalog, rules);
    storage::TextLines lines(text, reader.read_header(text));
    while (const std::optional<std::string_view> line = lines.next_raw()) {
      with_context([&] { return fmt::format("line {}", lines.number()); },
                   [&] { reader.add_line(*line); });
      progress.advance(1);
      progress.poll();
    }
    if (catalog.names.size() == 0) fail<DataError>("the list names no file");
  });
}

bool looks_like_file_list(std::string_view head) {
  if (head.find('\0') != std::string_view::npos) return false;
  storage::TextLines lines(head);
  ListEntry entry;
  bool has_header = false;
  for (int tries = 0; tries < kLinesToDetectAList; ++tries) {
    const std::string_view line = without_padding(lines.next().value_or(""));
    if (line.empty()) continue;
    entry.parse(line);
    // A line that mixes separators is refused with its cause once the list is read.
    if (!entry.numbers.empty() && !has_known_extension(entry.name))
      entry.parse(without_padding(line.substr(0, entry.name.size())));
    const Cells cells(line, header_delimiter(line));
    if (has_known_extension(entry.name) ||
        (has_header && std::ranges::any_of(cells, has_known_extension)))
      return true;
    has_header |= has_list_column_name(cells);
  }
  return false;
}

}  // namespace feedline

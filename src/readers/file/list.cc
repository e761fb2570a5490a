#include "readers/file/list.h"

#include <algorithm>
#include <optional>

#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"
#include "readers/file/filters.h"
#include "storage/file.h"
#include "storage/path.h"
#include "storage/text_lines.h"

namespace feedline {
namespace {

constexpr std::string_view kSeparators = " \t,;";
// A title, a comment or the columns' names may come before the first file.
constexpr int kMostHeadings = 4;

/// The next line that holds more than separators, with which spreadsheets pad short rows.
std::optional<std::string_view> next_row(storage::TextLines& lines) {
  while (const auto line = lines.next()) {
    const std::size_t last = line->find_last_not_of(kSeparators);
    if (last != std::string_view::npos) return line->substr(0, last + 1);
  }
  return std::nullopt;
}

struct Entry {
  std::string_view name;
  std::vector<Labels::Number> label;
  bool mixes_separators = false;
};

std::string_view unquote(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::optional<Labels::Number> parse_label(std::string_view word) {
  if (const auto integer = parse_number<std::int64_t>(word)) return *integer;
  // An integer too large for int64 must not turn every label into a float.
  if (word.find_first_not_of("+-0123456789") == std::string_view::npos) return std::nullopt;
  if (const auto real = parse_number<double>(word)) return *real;
  return std::nullopt;
}

/// Labels are taken from the right, so that names may hold spaces and commas.
Entry parse_entry(std::string_view line) {
  Entry entry;
  std::string_view last_gap;
  while (true) {
    const std::size_t gap_end = line.find_last_of(kSeparators);
    if (gap_end == std::string_view::npos) break;
    const auto number = parse_label(unquote(line.substr(gap_end + 1)));
    const std::size_t name_end = line.find_last_not_of(kSeparators, gap_end);
    if (!number || name_end == std::string_view::npos) break;

    const std::string_view gap = trim(line.substr(name_end + 1, gap_end - name_end));
    entry.mixes_separators |= gap.size() > 1 || (!entry.label.empty() && gap != last_gap);
    last_gap = gap;
    entry.label.push_back(*number);
    line = line.substr(0, name_end + 1);
  }
  std::ranges::reverse(entry.label);
  entry.name = unquote(line);
  return entry;
}

class ListReader {
 public:
  ListReader(FileCatalog& catalog, const ListRules& rules) : catalog_(catalog), rules_(rules) {}

  void add_line(std::string_view line) {
    Entry entry = parse_entry(line);
    if (entry.mixes_separators) {
      fail<DataError>(
          "'{:.200}' has an empty cell or mixes separators: use one kind, and a point "
          "for decimals",
          line);
    }
    if (catalog_.names.size() == 0 && is_heading(entry) && ++headings_ <= kMostHeadings) return;

    if (catalog_.names.size() == 0) check_first(line, entry);
    // Looking for every file would take long, but an odd ending hints at a line that was misread.
    const std::string_view ending = storage::extension(entry.name);
    if (ending != std::exchange(last_ending_, ending) && !is_known(entry.name) &&
        !exists(entry.name)) {
      fail<DataError>("'{:.200}' is neither a file in {} nor such a name followed by numbers", line,
                      catalog_.root);
    }
    if (entry.label.empty() == labelled_) {
      fail<DataError>("'{:.200}' {}, unlike the lines before it", line,
                      labelled_ ? "does not end in a number" : "has a label");
    }
    if (rules_.take_numbers) rules_.take_numbers(entry.label);
    catalog_.names.push_back(with_slashes(catalog_.root, entry.name));
    if (labelled_) {
      catalog_.labels.push_back(entry.label);
    } else {
      catalog_.labels.push_back(0);
    }
  }

 private:
  /// The first file sets the form of the list.
  void check_first(std::string_view line, const Entry& entry) {
    labelled_ = !entry.label.empty();
    const std::string_view first_cell = unquote(line.substr(0, line.find_first_of(kSeparators)));
    if (!labelled_ && parse_label(first_cell) && !exists(entry.name))
      fail<DataError>("'{:.200}' starts with a number: put the name first, then its labels", line);
  }

  bool exists(std::string_view name) const {
    return storage::find_status(storage::join(catalog_.root, with_slashes(catalog_.root, name)))
        .has_value();
  }

  bool is_known(std::string_view name) const {
    return rules_.has_known_extension ? rules_.has_known_extension(name)
                                      : has_known_extension(name);
  }

  bool is_heading(const Entry& entry) const {
    return entry.label.empty() && !mentions_known_extension(entry.name) && !is_known(entry.name) &&
           !exists(entry.name);
  }

  FileCatalog& catalog_;
  const ListRules& rules_;
  int headings_ = 0;
  std::string_view last_ending_ = "none yet";
  bool labelled_ = false;
};

}  // namespace

std::string with_slashes(std::string_view root, std::string_view name) {
  std::string path(name);
  if (name.find('\\') != std::string_view::npos && !storage::find_status(storage::join(root, name)))
    std::ranges::replace(path, '\\', '/');
  return path;
}

void read_file_list(const std::string& list_path, FileCatalog& catalog, const ListRules& rules) {
  const std::string text = storage::File(list_path).contents();
  if (text.find('\0') != std::string::npos) {
    fail<DataError>("{}: it holds NUL bytes, as UTF-16 does: save the list as UTF-8", list_path);
  }
  Progress progress("Reading the list");
  ListReader reader(catalog, rules);
  storage::TextLines lines(text);
  while (const auto line = next_row(lines)) {
    with_context([&] { return fmt::format("{}: line {}", list_path, lines.number()); },
                 [&] { reader.add_line(*line); });
    progress.advance(1);
    progress.poll();
  }
  if (catalog.names.size() == 0) fail<DataError>("{}: the list names no file", list_path);
}

bool looks_like_file_list(std::string_view head) {
  if (head.find('\0') != std::string_view::npos) return false;
  storage::TextLines lines(head);
  for (int tries = 0; tries <= kMostHeadings; ++tries) {
    const auto line = next_row(lines);
    if (line && has_known_extension(parse_entry(*line).name)) return true;
  }
  return false;
}

}  // namespace feedline

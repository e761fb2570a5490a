#include "containers/files/list_columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "containers/text/numbers.h"
#include "core/error.h"
#include "core/text.h"

namespace feedline {
namespace {

constexpr auto kFileColumnNames = std::to_array<std::string_view>(
    {"path", "file", "filename", "filepath", "fname", "image", "imagepath", "imagename", "img",
     "video", "videopath", "audio", "name"});
constexpr auto kLabelColumnNames = std::to_array<std::string_view>({"label", "labels"});
// pandas leaves its index unnamed, and calls it "Unnamed: 0" when it reads that back.
constexpr auto kIndexColumnNames = std::to_array<std::string_view>({"", "unnamed0", "index", "id"});

bool is_named(std::string_view name, std::span<const std::string_view> known) {
  std::string plain = to_lower(name);
  std::erase_if(plain, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return std::ranges::find(known, plain) != known.end();
}

/// The one column that passes `test`, if there is just one.
template <class Test>
std::optional<std::size_t> only_column(std::size_t count, const Test& test) {
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < count; ++column) {
    if (!test(column)) continue;
    if (found) return std::nullopt;
    found = column;
  }
  return found;
}

bool is_word(std::string_view cell) { return !is_missing(cell) && !parse_real(cell); }

std::size_t find_file_column(const Cells& header, const Cells& row,
                             const std::function<bool(std::string_view)>& has_known_extension) {
  const std::size_t count = header.size();
  const bool row_fits = row.size() == count;
  const auto looks_like_file = [&](std::size_t at) { return has_known_extension(row[at]); };
  const auto is_named_file = [&](std::size_t at) { return is_named(header[at], kFileColumnNames); };
  const auto holds_word = [&](std::size_t at) { return is_word(row[at]); };
  if (const auto column = only_column(row_fits ? count : 0, looks_like_file)) return *column;
  if (const auto column = only_column(count, is_named_file)) return *column;
  if (const auto column = only_column(row_fits ? count : 0, holds_word)) return *column;
  if (row_fits && std::ranges::count_if(row, has_known_extension) > 1)
    fail<DataError>("several of its columns hold files: name the one to read 'path', and no other");
  return 0;
}

}  // namespace

char header_delimiter(std::string_view header) {
  const auto cuts = [&](char delimiter) { return Cells(header, delimiter).size() > 1; };
  const auto* found = std::ranges::find_if(kDelimiters, cuts);
  return found != kDelimiters.end() ? *found : kBlankRuns;
}

bool has_list_column_name(const Cells& header) {
  return std::ranges::any_of(header, [](std::string_view name) {
    return is_named(name, kFileColumnNames) || is_named(name, kLabelColumnNames);
  });
}

ListColumns::ListColumns(std::string_view header, std::string_view first_row,
                         const std::vector<ColumnNames>& extra_names,
                         const std::function<bool(std::string_view)>& has_known_extension)
    : delimiter(header_delimiter(header)) {
  const Cells top(header, delimiter);
  const Cells row(first_row, delimiter);
  names.assign(top.begin(), top.end());
  file = find_file_column(top, row, has_known_extension);

  const auto value = [&](std::size_t column) { return column < row.size() ? row[column] : ""; };
  std::vector<std::size_t> rest;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const bool is_index = column < file && is_named(names[column], kIndexColumnNames);
    const bool is_padding = names[column].empty() && value(column).empty();
    if (column != file && !is_index && !is_padding) rest.push_back(column);
  }
  const auto take = [&](std::span<const std::string_view> known) {
    const auto named = std::ranges::stable_partition(
        rest, [&](std::size_t column) { return !is_named(names[column], known); });
    std::vector<std::size_t> taken(named.begin(), named.end());
    rest.erase(named.begin(), named.end());
    return taken;
  };
  for (const ColumnNames& known : extra_names) {
    const std::vector<std::size_t> taken = take(known);
    if (taken.size() > 1) fail<DataError>("several of its columns are the {}", known[0]);
    extras.push_back(taken.empty() ? std::nullopt : std::optional(taken[0]));
  }
  labels = take(kLabelColumnNames);
  if (labels.empty() && (extras.empty() || rest.size() == 1)) labels = std::exchange(rest, {});
  if (extras.empty()) return;

  if (labels.size() > 1) fail<DataError>("several of its columns are the label");
  for (const std::size_t column : rest) {
    if (is_word(value(column)) && !labels.empty()) continue;
    std::vector<std::string_view> usual = {"label"};
    for (const ColumnNames& known : extra_names) usual.push_back(known[0]);
    fail<DataError>("what the column '{:.40}' means is not known: remove it, or name it one of {}",
                    names[column], fmt::join(usual, ", "));
  }
}

bool ListColumns::are_in_usual_order() const {
  std::vector<std::optional<std::size_t>> order = {file};
  order.insert(order.end(), labels.begin(), labels.end());
  order.insert(order.end(), extras.begin(), extras.end());
  for (std::size_t column = 0; column < std::max(order.size(), names.size()); ++column) {
    const std::optional<std::size_t> used = column < order.size() ? order[column] : std::nullopt;
    const bool is_unnamed = column >= names.size() || names[column].empty();
    if (used ? used != column : !is_unnamed) return false;
  }
  return true;
}

}  // namespace feedline

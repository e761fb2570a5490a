#include "containers/text/label_list.h"

#include <algorithm>

#include "containers/text/head.h"
#include "containers/text/numbers.h"
#include "core/error.h"
#include "core/text.h"

namespace feedline {
namespace {

/// MXNet writes tabs. Blanks come last, since a path may hold them.
char label_list_delimiter(std::string_view line) {
  const std::size_t after_id = line.find_first_of(" \t;,");
  return after_id == std::string_view::npos ? '\t' : line[after_id];
}

/// The header of the columns in their usual order.
bool is_label_list_header(std::string_view line) {
  const Cells names(line, label_list_delimiter(line));
  const std::string first = to_lower(names[0]);
  return names.size() >= 3 && (first == "id" || first == "index" || first == "idx") &&
         std::ranges::none_of(names, [](auto name) { return parse_real(name).has_value(); });
}

void add_labels(std::string_view line, Cells& cells, LabelsById& all) {
  const char delimiter = label_list_delimiter(line);
  while (line.ends_with(delimiter)) line.remove_suffix(1);
  cells.split(line, delimiter);
  const std::optional<std::int64_t> id = parse_integer(cells[0]);
  if (!id) fail<DataError>("its id, '{:.40}', is no integer", cells[0]);

  std::vector<float> labels;
  for (std::size_t position = 1; position + 1 < cells.size(); ++position) {
    const std::optional<float> label = parse_float(cells[position]);
    // Any other delimiter than a tab may be part of the path.
    if (!label && delimiter != '\t' && !is_missing(cells[position])) break;
    if (!label) fail<DataError>("its label '{:.40}' is no number", cells[position]);
    labels.push_back(*label);
  }
  if (labels.empty()) fail<DataError>("it has no label between the id and the path");
  if (!all.emplace(*id, std::move(labels)).second)
    fail<DataError>("an earlier line has the id {} too: give each record one line", *id);
}

}  // namespace

LabelsById read_label_list(const FileSystem& fs, const std::string& path) {
  const storage::Source text(fs, path);
  return with_context(path, [&] {
    require_text(text, "list");
    TextHead head(text);
    const auto header =
        head.find_header([&](std::size_t row) { return is_label_list_header(head[row]); },
                         [&](std::size_t row) {
                           return std::isdigit(static_cast<unsigned char>(head[row][0])) != 0;
                         });
    storage::TextLines lines(text, head.after(header ? *header + 1 : 0));
    LabelsById labels;
    Cells cells;
    while (const std::optional<std::string_view> line = lines.next()) {
      with_context([&] { return fmt::format("line {}", lines.number()); },
                   [&] { add_labels(*line, cells, labels); });
    }
    return labels;
  });
}

}  // namespace feedline

#include "containers/text/lines.h"

#include "containers/text/head.h"
#include "core/text.h"
#include "storage/text_lines.h"

namespace feedline {

void for_each_line(const storage::Source& text, const std::function<void(const Line&)>& visit) {
  require_text(text, "table");
  storage::TextLines lines(text);
  while (const std::optional<std::string_view> line = lines.next_raw()) {
    if (!trim(*line).empty()) visit({*line, lines.start().offset, lines.number()});
  }
}

std::string LineShard::place(std::int64_t record) const try {
  return fmt::format("line {} at byte {}", row(record)[2], row(record)[0]);
} catch (const DataError&) {
  return IndexedShard::place(record);
}

Tensor LineShard::line(std::int64_t record, const storage::Gatherer* gatherer) const {
  const Extent found = extent(record);
  return source().bytes(found.offset, found.size, gatherer);
}

}  // namespace feedline

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "containers/indexed.h"

namespace feedline {

struct Line {
  /// Without its ending.
  std::string_view text;
  std::int64_t offset;
  /// From 1.
  std::int64_t number;
};

/// Visits the lines of a text that are not blank. A DataError if it is no text.
void for_each_line(const storage::Source& text, const std::function<void(const Line&)>& visit);

/// A shard of text, with a record on each line. The third column of its index is the line's number.
class LineShard : public IndexedShard {
 public:
  using IndexedShard::IndexedShard;

  std::string place(std::int64_t record) const override;
  /// uint8.
  Tensor line(std::int64_t record, const storage::Gatherer* gatherer = nullptr) const;

  /// A column of the index's last row, where scans keep what holds for all lines.
  std::int64_t total(int column, std::int64_t if_empty) const {
    return index().size() > 0 ? index()[index().size() - 1][column] : if_empty;
  }
};

}  // namespace feedline

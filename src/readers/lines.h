#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "readers/indexed.h"

namespace feedline {

struct Line {
  /// Without its ending.
  std::string_view text;
  std::int64_t offset;
  /// From 1.
  std::int64_t number;
};

/// Visits the lines of a text that are not blank, with any line ending and after any byte-order
/// mark. With `quotes`, an ending between double quotes belongs to its line.
void for_each_line(const storage::Source& text, bool quotes,
                   const std::function<void(const Line&)>& visit);

/// A shard of text, with a record on each line. The third column of its index is the line's number.
class LineShard : public IndexedShard {
 public:
  using IndexedShard::IndexedShard;

  std::string place(std::int64_t record) const override;
  /// uint8.
  Tensor line(std::int64_t record) const;
};

/// The float nearest to a number of any size, or none if `text` is not one.
std::optional<float> parse_float(std::string_view text);

}  // namespace feedline

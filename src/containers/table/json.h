#pragma once

#include <span>
#include <string_view>

#include "containers/table/cell_writer.h"

// JSON as Python writes it: NaN, Infinity and integers of any length are allowed. Half of a
// surrogate pair becomes U+FFFD, and of a key that repeats the last value counts.

namespace feedline::table {

/// One parsed value. A thread may have one at a time, since they share its parser's memory.
class JsonDocument {
 public:
  /// Throws a DataError that says what is wrong.
  explicit JsonDocument(std::string_view text);

  bool is_object() const;
  void write(CellWriter& out) const;
  /// Writes the value that `path` leads to, and returns false if there is none. In a list, a step
  /// is a position, which counts from the end if it is negative.
  bool write(std::span<const std::string_view> path, CellWriter& out) const;

 private:
  struct State;

  State& state_;
};

/// Throws a DataError unless `text` is JSON.
inline void require_json(std::string_view text) {
  [[maybe_unused]] const JsonDocument parsed(text);
}

}  // namespace feedline::table

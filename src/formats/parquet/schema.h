#pragma once

#include <cstdint>
#include <vector>

#include "containers/table/type.h"
#include "formats/parquet/footer.h"

namespace feedline::parquet {

/// A column as it is stored: a run of values, each with its two levels.
struct Leaf {
  SchemaElement element;
  /// Of numbers, the type in which they are handed out. Otherwise text or bytes.
  DType dtype;
  std::uint8_t max_definition;
  std::uint8_t max_repetition;
  /// Its position among the leaves.
  std::size_t number;
};

/// How the levels of the leaves tell the values of one type.
struct Node {
  /// A lower definition level means null.
  std::uint8_t defined_from;
  /// Of a list, which is empty at `defined_from`: the repetition level of its further elements.
  std::uint8_t repeats_at;
  std::size_t first_leaf;
  std::size_t end_leaf = 0;
};

struct FileSchema {
  /// Each type's `id` is the position of its node.
  table::Type type;
  std::vector<Node> nodes;
  std::vector<Leaf> leaves;
};

/// The types, with what the column chunks say of nulls, codecs and encryption.
FileSchema read_schema(const Footer& footer);

/// Adds what only Arrow's schema knows: fixed lengths, and the units of durations.
void add_arrow_types(const table::Type& arrow, table::Type& stored);

}  // namespace feedline::parquet

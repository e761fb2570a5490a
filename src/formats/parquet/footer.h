#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/source.h"

// The parts of Parquet's metadata that reading needs, with the numbers of parquet.thrift.

namespace feedline::parquet {

enum class Physical : std::uint8_t {
  boolean,
  int32,
  int64,
  int96,
  float32,
  float64,
  byte_array,
  fixed_bytes,
  unknown
};

enum class Repetition : std::uint8_t { required, optional, repeated };

/// What the logical type, or else the older converted type, says of a value.
enum class Logical : std::uint8_t {
  none,
  text,
  json,
  list,
  map,
  decimal,
  time,
  integer,
  float16,
  null,
  unsupported
};

/// One node of the schema. Its children follow it.
struct SchemaElement {
  std::string name;
  /// None for a group.
  std::optional<Physical> physical;
  Repetition repetition = Repetition::required;
  std::int64_t children = 0;
  std::int64_t fixed_length = 0;
  Logical logical = Logical::none;
  /// The unit of a time, or the name of an unsupported type.
  std::string detail;
  std::int64_t scale = 0;
  std::int64_t bits = 0;
  bool is_signed = true;
};

/// One leaf column of one row group.
struct ColumnChunk {
  std::int64_t codec = 0;
  /// Where its first page is, and the bytes of all its pages.
  std::int64_t begin = 0;
  std::int64_t stored_bytes = 0;
  std::int64_t plain_bytes = 0;
  /// Nulls and empty lists count too.
  std::int64_t values = 0;
  std::optional<std::int64_t> nulls;
  std::int64_t offset_index = 0;
  std::int64_t offset_index_bytes = 0;
  bool is_encrypted = false;
  bool is_elsewhere = false;
};

struct RowGroup {
  std::int64_t rows = 0;
  std::vector<ColumnChunk> columns;
};

struct Footer {
  std::vector<SchemaElement> schema;
  std::vector<RowGroup> groups;
  /// The values of the keys "huggingface" and "ARROW:schema".
  std::string hub_features;
  std::string arrow_schema;
};

/// Reads nothing but the end of the file. Throws a DataError if that is no footer.
Footer read_footer(const storage::Source& file);

}  // namespace feedline::parquet

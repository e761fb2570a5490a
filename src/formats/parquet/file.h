#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/parquet/column.h"

namespace feedline::parquet {

/// An open Parquet file. Thread-safe.
struct ParquetFile {
  /// Reads only the footer.
  explicit ParquetFile(const storage::Source& source);

  /// The row group that holds a row.
  std::size_t group_of(std::int64_t row) const;
  ColumnPages pages(std::size_t group, std::size_t leaf, table::HeldChunks& held) const;

  storage::Source file;
  /// Those that have rows.
  std::vector<RowGroup> groups;
  /// The first row of each group, and the number of all rows.
  std::vector<std::int64_t> starts = {0};
  FileSchema schema;
  std::string hub_features;
  /// By group, and then by leaf.
  mutable std::vector<KnownPages> known;
};

}  // namespace feedline::parquet

#pragma once

#include <cstdint>
#include <optional>

#include "formats/parquet/values.h"
#include "storage/source.h"

namespace feedline::parquet {

struct PageHeader {
  enum class Kind : std::uint8_t { data, other, dictionary, data_v2 };

  Kind kind = Kind::other;
  /// Where its data lies in the file, behind the header.
  std::int64_t begin = 0;
  std::int64_t stored_bytes = 0;
  std::int64_t plain_bytes = 0;
  std::optional<std::uint32_t> crc;
  /// Nulls and empty lists count too.
  std::int64_t values = 0;
  Encoding encoding = Encoding::plain;
  Encoding definition_encoding = Encoding::rle;
  Encoding repetition_encoding = Encoding::rle;
  // Of version 2, whose levels are never compressed.
  std::int64_t rows = 0;
  std::int64_t definition_bytes = 0;
  std::int64_t repetition_bytes = 0;
  bool is_compressed = true;

  bool has_rows() const { return kind == Kind::data || kind == Kind::data_v2; }
  std::int64_t end() const { return begin + stored_bytes; }
  std::int64_t level_bytes() const { return definition_bytes + repetition_bytes; }
};

/// Throws a DataError if it is damaged, or its page does not lie within the file.
PageHeader read_page_header(const storage::Source& file, std::int64_t offset);

}  // namespace feedline::parquet

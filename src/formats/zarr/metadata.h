#pragma once

#include <feedline/value.h>

#include <optional>
#include <string>

#include "containers/array/strings.h"
#include "containers/chunked/chunked_array.h"

namespace feedline::zarr {

/// How chunks are packed into larger objects.
struct Sharding {
  /// A shard's chunks along each axis.
  Shape chunks;
  arrays::FilterChain index_filters{};
  bool is_index_big_endian = false;
  bool is_index_first = false;
};

/// What either version of Zarr says of an array.
struct ArrayMetadata {
  /// With shards, its chunks are those within them.
  arrays::ChunkFormat format;
  std::optional<Sharding> sharding;
  /// A chunk's key is the prefix, if there is one, and its indices, all with separators between.
  std::string key_prefix;
  char key_separator = '.';

  /// For text that is padded to `padded_bytes`.
  std::optional<arrays::Padding> padding;
  std::int64_t padded_bytes = 0;
  /// For strings of any length: text, or uint8 for bytes.
  std::optional<DType> string_type;
  std::string string_fill;
};

/// Of a .zarray, or of a zarr.json. What is not supported is a DataError that names it, and a value
/// of the wrong kind an OptionError.
ArrayMetadata parse_version_2(const Value& document);
ArrayMetadata parse_version_3(const Value& document);

}  // namespace feedline::zarr

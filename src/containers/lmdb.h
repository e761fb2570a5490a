#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "storage/source.h"

namespace feedline::storage {

/// Where a key and its value lie in the file. A negative `key_size` stands for the entries that
/// were lost with the damaged page at `key_offset`.
struct LmdbEntry {
  std::int64_t key_offset;
  std::int64_t key_size;
  std::int64_t value_offset;
  std::int64_t value_size;
};

bool is_lmdb(std::string_view head);

/// Visits the entries of the unnamed database in key order, until `visit` returns false.
///
/// It walks the pages itself: liblmdb maps the file and trusts it, so a damaged or shrinking one
/// would kill the process.
void walk_lmdb(const Source& file, const std::function<bool(const LmdbEntry&)>& visit);

}  // namespace feedline::storage

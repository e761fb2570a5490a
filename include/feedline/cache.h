#pragma once

#include <feedline/export.h>

#include <cstdint>
#include <string>

// The cache on disk, which holds indexes, inflated files and the results of `Dataset::cache`. The
// settings `cache` and `cache_bytes` say where it is and how large it may grow.

namespace feedline {

struct CacheUsage {
  /// Absolute. Empty if no folder can be written.
  std::string folder;
  /// Feedline's own files in it, and their total size. Other files are not counted.
  std::int64_t entries = 0;
  std::int64_t bytes = 0;
};

/// Returns what the cache holds now, and makes its folder if there is none. Thread-safe.
FEEDLINE_API CacheUsage cache_usage();

/// Removes every entry that no process is using, and leaves all other files in the folder. Open
/// datasets go on working. An entry that cannot be removed is passed over. Thread-safe.
FEEDLINE_API void clear_cache();

}  // namespace feedline

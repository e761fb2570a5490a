#pragma once

#include <feedline/export.h>

#include <cstdint>
#include <string>

namespace feedline {

struct CacheUsage {
  std::string folder;
  std::int64_t entries = 0;
  std::int64_t bytes = 0;
};

FEEDLINE_API CacheUsage cache_usage();
/// Removes every entry that is not in use.
FEEDLINE_API void clear_cache();

}  // namespace feedline

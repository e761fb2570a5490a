#include <feedline/cache.h>
#include <fmt/core.h>

#include "commands.h"

namespace feedline::cli {

Value::Map cache(bool clear) {
  if (clear) clear_cache();
  const CacheUsage usage = cache_usage();
  return {{"folder", usage.folder}, {"entries", usage.entries}, {"bytes", usage.bytes}};
}

void print_cache(const Value::Map& report) {
  fmt::print("{}: {} entries, {:.1f} MB\n", report["folder"].string(), report["entries"].integer(),
             report["bytes"].number() / 1e6);
}

Value::Map index(const std::string& format, const Dataset& dataset) {
  return {{"format", format}, {"samples", dataset.size()}, {"cache", cache(false)}};
}

void print_index(const Value::Map& report) {
  fmt::print("{} samples of {} are ready to be read in any order\n", report["samples"].integer(),
             report["format"].string());
  print_cache(report["cache"].map());
}

}  // namespace feedline::cli

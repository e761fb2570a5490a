#include "containers/layout/probe.h"

#include "storage/compression/inflate.h"

namespace feedline {
namespace {

constexpr std::int64_t kProbeBytes = 4096;
// zstd gives nothing before its first block is complete.
constexpr std::int64_t kCompressedProbeBytes = std::int64_t{132} << 10;

}  // namespace

Probe probe_file(const FileSystem& fs, const std::string& path) {
  std::string head = fs.open(path)->head(kCompressedProbeBytes);
  if (const auto compression = storage::sniff_compression(head);
      compression != storage::Compression::none) {
    if (std::string held = storage::inflate_head(compression, head); !held.empty())
      head = std::move(held);
  }
  return {path, false, head.substr(0, kProbeBytes), &fs};
}

}  // namespace feedline

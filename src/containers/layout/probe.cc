#include "containers/layout/probe.h"

#include "storage/compression/inflate.h"

namespace feedline {
namespace {

constexpr std::int64_t kProbeBytes = 4096;
// zstd gives nothing before its first block is complete.
constexpr std::int64_t kCompressedProbeBytes = std::int64_t{132} << 10;

}  // namespace

Probe probe_file(const FileSystem& fs, const std::string& path) {
  const std::unique_ptr<const File> file = fs.open(path);
  std::string head = file->head(kProbeBytes);
  if (const auto compression = storage::sniff_compression(head);
      compression != storage::Compression::none) {
    std::string held = storage::inflate_head(compression, file->head(kCompressedProbeBytes));
    if (!held.empty()) head = std::move(held);
  }
  return {path, false, head.substr(0, kProbeBytes), &fs};
}

}  // namespace feedline

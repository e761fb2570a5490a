#include "formats/layout/probe.h"

#include "containers/signature.h"
#include "core/error.h"
#include "storage/compression/inflate.h"
#include "storage/file.h"

namespace feedline {
namespace {

constexpr std::int64_t kProbeBytes = 4096;
// zstd gives nothing before its first block is complete.
constexpr std::int64_t kCompressedProbeBytes = std::int64_t{132} << 10;

}  // namespace

Probe probe_file(const std::string& path) {
  std::string head = storage::File(path).head(kCompressedProbeBytes);
  if (const auto compression = storage::sniff_compression(head);
      compression != storage::Compression::none) {
    if (std::string held = storage::inflate_head(compression, head); !held.empty())
      head = std::move(held);
  }
  return {path, false, head.substr(0, kProbeBytes)};
}

std::optional<Format> recognize(const Probe& probe) {
  for (const Format& format : formats()) {
    if (format.detect && format.detect(probe)) return format;
  }
  return std::nullopt;
}

void fail_for_unknown_format(const Probe& probe) {
  const char* const advice =
      media::has_signature(probe.head) ? ", which no reader takes" : ". Name one with format=";
  fail<DataError>("{}: cannot tell the dataset's format: it is {}{}", probe.path,
                  media::describe_content(probe.head), advice);
}

}  // namespace feedline

#include "media/image/jpeg/seek_index.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/hash.h"
#include "storage/compression/inflate.h"

namespace feedline::media::jpeg {
namespace {

// It must change with the points' layout, or with the rules for their spacing.
constexpr int kVersion = 1;
// Walking through less than this takes no longer than a look-up.
constexpr std::int64_t kSmallestScan = 16 << 10;
// An entry takes at most 1.8% of its image's size.
constexpr std::int64_t kScanBytesPerIndexByte = 56;
// More points than this would save next to nothing.
constexpr std::int64_t kMostPointsPerRow = 32;

/// A hash of a stretch tells images apart, and a checksum, which is quicker, notices any change.
std::uint64_t key_of(Bytes file, Bytes scan) {
  const std::uint32_t checksum = storage::crc32c(as_text(std::as_bytes(file)));
  const Bytes stretch = scan.subspan(scan.size() / 2, kSmallestScan / 4);
  return Hash().add(kVersion).add(file.size()).add(checksum).add(std::as_bytes(stretch)).value();
}

}  // namespace

SeekIndex::SeekIndex(const std::string& folder, const Options& settings)
    : records_(
          folder, "jpeg",
          std::min(settings["jpeg_index_bytes"].integer(), settings["cache_bytes"].integer())) {}

SeekIndex::Entry SeekIndex::find(Bytes file, const Baseline& image) const {
  if (!records_.is_on() || std::ssize(image.data) < kSmallestScan) return {};
  const std::int64_t room =
      (std::ssize(image.data) / kScanBytesPerIndexByte) - storage::RecordCache::kOverheadBytes;
  const std::int64_t spacing = std::max(divide_up(image.mcu_count(), room / SeekPoints::kBytesEach),
                                        image.mcus_per_row() / kMostPointsPerRow);
  if (image.restart_interval > 0 && image.restart_interval <= spacing) return {};

  Entry entry{key_of(file, image.data), {image.mcu_count(), spacing}};
  records_.get(entry.key, entry.points.bytes());
  return entry;
}

}  // namespace feedline::media::jpeg

#include "media/image/jpeg/seek_index.h"

#include <algorithm>

#include "core/hash.h"

namespace feedline::media::jpeg {
namespace {

// It must change with the points' layout, or with the rules for their spacing.
constexpr int kVersion = 1;
// Walking through less than this takes no longer than a look-up.
constexpr std::int64_t kSmallestScan = 16 << 10;
// An entry takes at most 1.8% of its picture's size.
constexpr std::int64_t kScanBytesPerIndexByte = 56;
// More points than this would save next to nothing.
constexpr std::int64_t kMostPointsPerRow = 32;

}  // namespace

SeekIndex::Entry SeekIndex::find(Bytes file, const Baseline& picture) const {
  if (!records_.is_on() || std::ssize(picture.data) < kSmallestScan) return {};
  const std::int64_t room =
      (std::ssize(picture.data) / kScanBytesPerIndexByte) - storage::RecordCache::kOverheadBytes;
  const std::int64_t spacing =
      std::max(divide_up(picture.mcu_count(), room / SeekPoints::kBytesEach),
               picture.mcus_per_row() / kMostPointsPerRow);
  if (picture.restart_interval > 0 && picture.restart_interval <= spacing) return {};

  Entry entry{Hash().add(kVersion).add(std::as_bytes(file)).value(),
              {picture.mcu_count(), spacing}};
  records_.get(entry.key, entry.points.bytes());
  return entry;
}

}  // namespace feedline::media::jpeg

#include "media/image/jpeg/scan.h"

#include <algorithm>

#include "core/buffer_pool.h"
#include "media/image/kernels/unstuff.h"

namespace feedline::media::jpeg {
namespace {

constexpr int kMarkerPrefix = 0xFF;
constexpr int kStuffed = 0x00;
constexpr int kFirstRestart = 0xD0;
constexpr int kEndOfImage = 0xD9;

}  // namespace

ScanData::ScanData(Bytes encoded)
    : memory_(BufferPool::shared().acquire(encoded.size() + kPadding)) {
  auto* const start = static_cast<std::uint8_t*>(memory_.get());
  std::uint8_t* out = start;
  const std::uint8_t* const end = std::to_address(encoded.end());
  for (const std::uint8_t* next = encoded.data(); next != end;) {
    kernels::unstuff(next, end, out);
    // A marker may have any number of prefixes.
    next = std::find_if(next, end, [](std::uint8_t byte) { return byte != kMarkerPrefix; });
    if (next == end) break;

    const int marker = *next++;
    if (marker == kStuffed) {
      *out++ = kMarkerPrefix;
    } else if (marker == kFirstRestart + (segments() % 8)) {
      bounds_.push_back(out - start);
    } else {
      rest_ = {next - 2, end};
      break;
    }
  }
  bounds_.push_back(out - start);
  std::fill_n(out, kPadding, 0);
}

bool ScanData::reaches_end_marker() const { return !rest_.empty() && rest_[1] == kEndOfImage; }

}  // namespace feedline::media::jpeg

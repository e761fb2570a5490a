#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "media/image/pixels.h"

namespace feedline::media::jpeg {

/// A scan's entropy-coded bits, without the stuffed bytes and the restart markers, so that decoding
/// needs no test for either.
class ScanData {
 public:
  /// The zeros that follow the data: more than the longest MCU can take.
  static constexpr std::size_t kPadding = 2048;

  /// `encoded` starts after the scan's header. The scan ends at the first marker that is not the
  /// restart marker that is due.
  explicit ScanData(Bytes encoded);

  const std::uint8_t* bytes() const { return static_cast<const std::uint8_t*>(memory_.get()); }
  /// What follows the scan, from its closing marker on.
  Bytes rest() const { return rest_; }
  bool reaches_end_marker() const;

  /// The stretches between restart markers, in bits.
  std::int64_t segments() const { return std::ssize(bounds_) - 1; }
  std::int64_t segment_begin(std::int64_t segment) const { return 8 * bounds_[segment]; }
  std::int64_t segment_end(std::int64_t segment) const { return 8 * bounds_[segment + 1]; }

 private:
  std::shared_ptr<void> memory_;
  std::vector<std::int64_t> bounds_ = {0};
  Bytes rest_;
};

}  // namespace feedline::media::jpeg

#pragma once

#include <vector>

#include "media/image/jpeg/baseline.h"
#include "media/image/jpeg/entropy.h"
#include "media/image/jpeg/scan.h"
#include "media/image/jpeg/seek_points.h"

namespace feedline::media::jpeg {

/// Gets the coefficients of chosen MCUs, in rising order, by the shortest way through the scan, and
/// notes the seek points that it passes. A thread may have only one at a time.
class McuReader {
 public:
  /// The most MCUs that one `read` takes. Their coefficients stay in the first-level cache.
  static constexpr int kMostMcus = 16;

  McuReader(const Baseline& image, SeekPoints& points);

  /// False if the tables or the markers are not as they should be.
  bool is_regular() const { return regular_; }

  /// Where the blocks of a component go, laid out for an inverse DCT to `side`, with `row_stride`
  /// between an MCU's rows of blocks.
  void keep(int component, int side, std::int16_t* coefficients, std::ptrdiff_t row_stride);

  /// Decodes `count` MCUs from number `first` on. Damaged data is a DataError.
  void read(std::int64_t first, int count);

 private:
  void plan_blocks(int component);
  /// Jumps as near to `mcu` as a restart marker or a seek point allows.
  void approach(std::int64_t mcu);
  void advance(std::int64_t end, bool keeps);
  void enter_segment(std::int64_t segment);

  const Baseline& image_;
  SeekPoints& points_;
  ScanData scan_;
  std::int64_t interval_;
  bool regular_;
  std::vector<BlockPlan> blocks_;  // Of kMostMcus.
  int blocks_per_mcu_ = 0;
  std::int16_t unwanted_ = 0;

  std::int64_t segment_ = 0;
  std::int64_t next_ = 0;
  EntropyState state_;
};

}  // namespace feedline::media::jpeg

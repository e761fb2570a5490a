#pragma once

#include <array>
#include <memory>
#include <vector>

#include "media/image/jpeg/baseline.h"
#include "media/image/jpeg/entropy.h"
#include "media/image/jpeg/scan.h"

namespace feedline::media::jpeg {

/// Gets the coefficients of chosen MCUs, in rising order, by the shortest way through the scan.
class McuReader {
 public:
  McuReader(const Baseline& picture, std::int64_t mcu_count);

  /// False if the tables or the markers are not as they should be.
  bool is_regular() const { return regular_; }

  /// Where the blocks of a component go, with `row_stride` between an MCU's rows of blocks.
  void keep(int component, std::int16_t* coefficients, std::ptrdiff_t row_stride);

  /// Decodes `count` MCUs from number `first` on. Damaged data is a DataError.
  void read(std::int64_t first, int count);

 private:
  struct Tables {
    std::array<DcTable, 3> dc;
    std::array<AcTable, 3> ac;
  };

  void plan_blocks(const Baseline& picture, int component);
  /// Goes on to MCU `end`, keeping what it passes from `column` on unless that is negative.
  void advance(std::int64_t end, int column);
  void enter_segment(std::int64_t segment);

  ScanData scan_;
  std::int64_t interval_;
  bool regular_;
  std::unique_ptr<Tables> tables_ = std::make_unique_for_overwrite<Tables>();
  std::vector<BlockPlan> blocks_;

  std::int64_t segment_ = 0;
  std::int64_t next_ = 0;
  EntropyState state_;
};

}  // namespace feedline::media::jpeg

#pragma once

#include <vector>

#include "media/image/jpeg/entropy.h"
#include "media/image/jpeg/frame.h"
#include "media/image/jpeg/mcu_source.h"
#include "media/image/jpeg/scan.h"
#include "media/image/jpeg/seek_points.h"

namespace feedline::media::jpeg {

/// A sequential JPEG with one scan.
struct Baseline : Frame {
  struct Tables {
    HuffmanSpec dc;
    HuffmanSpec ac;
  };

  /// For each component.
  std::vector<Tables> tables;
  /// In MCUs; 0 for none.
  int restart_interval;
  /// From the end of the scan's header.
  Bytes data;
};

/// Takes the shortest way through the scan that `points` allow, and adds those that it passes.
class BaselineReader final : public McuSource {
 public:
  /// Both must outlive it.
  BaselineReader(const Baseline& image, SeekPoints& points);

  void keep(int component, int side, std::int16_t* coefficients,
            std::ptrdiff_t row_stride) override;
  bool start(const Rect& /*window*/) override { return regular_; }
  void read(int row, int left, int count) override;
  /// In place of all the above: passes over the whole scan, but for what the points vouch for.
  /// False if it is irregular, and a DataError if it is damaged.
  bool check();

 private:
  /// The most MCUs that lead up to a read, and are decoded with it.
  static constexpr int kMostLeading = 24;

  void plan_blocks(int component);
  /// Jumps as near to `mcu` as a restart marker or a seek point allows.
  void approach(std::int64_t mcu);
  /// Whether a seek point can be taken from where the reader stands. Whatever it holds, decoding
  /// then stays within the data.
  bool leads_on(const SeekPoints::Point& point) const;
  /// Reads both halves side by side, if there is a point between them and none is to be noted.
  bool read_in_halves(std::int64_t first, std::int64_t end);
  void advance(std::int64_t end, bool keeps);
  void enter_segment(std::int64_t segment);
  ScanBits bits() const { return {scan_.bytes(), scan_.segment_end(segment_)}; }
  /// The MCUs count from the first that is kept.
  std::span<const BlockPlan> blocks(std::int64_t begin, std::int64_t end) const;

  const Baseline& image_;
  SeekPoints& points_;
  ScanData scan_;
  std::int64_t interval_;
  bool regular_;
  std::vector<BlockPlan> blocks_;  // Of kMostLeading MCUs, and then of kMostMcus.
  std::int64_t blocks_per_mcu_ = 0;
  std::array<std::int16_t, kernels::kStackSize> unwanted_;

  std::int64_t segment_ = 0;
  std::int64_t next_ = 0;
  EntropyState state_;
};

}  // namespace feedline::media::jpeg

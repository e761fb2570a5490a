#pragma once

#include <deque>

#include "loader/order/epoch_sequence.h"
#include "storage/prefetch/early_reads.h"

namespace feedline {

/// What has been asked of storage for the rows ahead, within a budget. Rows are planned many at a
/// time, so that neighbours among them are read as one.
class Stages {
 public:
  explicit Stages(const Reader& reader) : reader_(reader) {}

  /// Asks for some rows, and returns where they end. While idle it only probes a few.
  EpochSequence::Point add(const EpochSequence& sequence, EpochSequence::Point from);
  void drop_before(std::int64_t step);

  /// Whether all that it has lately seen was in memory.
  bool is_idle() const { return !is_remote_ && warm_stages_left_ == 0; }
  /// Whether a worker that got to a row first would read it a second time, and slowly.
  bool must_lead() const { return is_remote_; }
  bool is_full() const;
  /// The step at which the oldest can be dropped.
  std::int64_t first_end() const { return stages_.empty() ? 0 : stages_.front().end; }

 private:
  struct Stage {
    storage::EarlyReads reads;
    std::int64_t rows;
    std::int64_t end;
  };

  /// Plans the next stage, and moves `point` past it. Returns its rows.
  std::int64_t plan_next(const EpochSequence& sequence, EpochSequence::Point& point,
                         ReadPlan& plan) const;

  const Reader& reader_;
  std::deque<Stage> stages_;
  std::int64_t bytes_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t last_rows_ = 0;
  std::int64_t bytes_per_row_ = 0;
  bool is_remote_ = false;
  int warm_stages_left_ = 0;
};

}  // namespace feedline

#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "loader/order/epoch_plan.h"

namespace feedline {

/// The steps that a loader will take, through as many epochs as are planned. They are numbered from
/// 0, where it started.
class EpochSequence {
 public:
  struct Point {
    std::int64_t step = 0;
    std::int64_t row = 0;
  };

  EpochSequence(std::shared_ptr<const EpochPlan> plan, std::int64_t first_step);

  void append(std::shared_ptr<const EpochPlan> plan);
  void forget_before(std::int64_t step);
  std::int64_t end() const { return epochs_.back().first + epochs_.back().plan->steps(); }

  /// Up to `rows` draws from `from` on, which lies on the sequence and is moved past them. They
  /// stop at an epoch's end, and go on to a window's if that makes no more than `most`.
  std::vector<Draw> walk(Point& from, std::int64_t rows, std::int64_t most) const;

 private:
  struct Epoch {
    std::shared_ptr<const EpochPlan> plan;
    /// The number of the plan's step 0.
    std::int64_t first;
  };

  std::deque<Epoch> epochs_;
};

}  // namespace feedline

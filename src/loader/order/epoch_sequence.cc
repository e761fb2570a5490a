#include "loader/order/epoch_sequence.h"

#include <algorithm>

namespace feedline {

EpochSequence::EpochSequence(std::shared_ptr<const EpochPlan> plan, std::int64_t first_step)
    : epochs_{{std::move(plan), -first_step}} {}

void EpochSequence::append(std::shared_ptr<const EpochPlan> plan) {
  epochs_.push_back({std::move(plan), end()});
}

void EpochSequence::forget_before(std::int64_t step) {
  while (epochs_.size() > 1 && epochs_[1].first <= step) epochs_.pop_front();
}

std::vector<Draw> EpochSequence::walk(Point& from, std::int64_t rows, std::int64_t most) const {
  const auto& [plan, first] =
      *std::prev(std::ranges::upper_bound(epochs_, from.step, {}, &Epoch::first));
  std::vector<Draw> draws;
  while (std::ssize(draws) < rows && from.step - first < plan->steps()) {
    draws.push_back(plan->draw(from.step - first, from.row));
    if (++from.row == plan->rows(from.step - first)) from = {from.step + 1, 0};
    if (std::ssize(draws) < rows) continue;
    const std::int64_t whole = rows + plan->left_in_window(draws.back()) - 1;
    if (whole <= most) rows = whole;
  }
  return draws;
}

}  // namespace feedline

#include "loader/route.h"

#include <algorithm>

namespace feedline {

Route::Route(std::shared_ptr<const EpochPlan> plan, std::int64_t first_step)
    : legs_{{std::move(plan), -first_step}} {}

void Route::append(std::shared_ptr<const EpochPlan> plan) {
  legs_.push_back({std::move(plan), end()});
}

void Route::forget_before(std::int64_t step) {
  while (legs_.size() > 1 && legs_[1].first <= step) legs_.pop_front();
}

std::vector<Draw> Route::walk(Point& from, std::int64_t rows, std::int64_t most) const {
  const auto& [plan, first] =
      *std::prev(std::ranges::upper_bound(legs_, from.step, {}, &Leg::first));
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

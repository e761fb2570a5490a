#pragma once

#include <feedline/random.h>

#include <algorithm>
#include <numeric>

#include "compat/dali/arguments.h"
#include "core/error.h"

namespace feedline::compat::dali {

/// Draws a position in proportion to its weight.
inline std::int64_t draw_weighted(const Numbers& weights, Random& random) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  require(total > 0 && std::ranges::min(weights) >= 0, "weights must not be negative, or all 0");
  double rest = random.uniform() * total;
  std::int64_t chosen = 0;
  for (std::int64_t i = 0; i < std::ssize(weights) && rest >= 0; ++i) {
    if (weights[i] > 0) chosen = i;
    rest -= weights[i];
  }
  return chosen;
}

/// Draws from `lowest` to `highest`, both included.
inline std::int64_t draw_between(std::int64_t lowest, std::int64_t highest, Random& random) {
  return lowest + random.below(highest - lowest + 1);
}

}  // namespace feedline::compat::dali

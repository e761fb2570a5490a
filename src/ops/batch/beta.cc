#include "ops/batch/beta.h"

#include <cmath>

namespace feedline::batch {
namespace {

/// The logarithm of a gamma variate, by Marsaglia and Tsang's method. The variate itself would
/// underflow for a small `shape`.
double draw_log_gamma(double shape, Random& random) {
  const double boost = shape < 1 ? std::log1p(-random.uniform()) / shape : 0;
  const double d = (shape < 1 ? shape + 1 : shape) - (1.0 / 3);
  while (true) {
    const double x = random.normal();
    const double root = 1 + (x / std::sqrt(9 * d));
    const double v = root * root * root;
    if (v > 0 && std::log1p(-random.uniform()) < (x * x / 2) + (d * (1 - v + std::log(v))))
      return std::log(d * v) + boost;
  }
}

}  // namespace

double draw_beta(double alpha, Random& random) {
  const double own = draw_log_gamma(alpha, random);
  return 1 / (1 + std::exp(draw_log_gamma(alpha, random) - own));
}

}  // namespace feedline::batch

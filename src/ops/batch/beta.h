#pragma once

#include <feedline/random.h>

namespace feedline::batch {

/// Draws from the beta distribution whose two parameters are `alpha`, which is positive.
double draw_beta(double alpha, Random& random);

}  // namespace feedline::batch

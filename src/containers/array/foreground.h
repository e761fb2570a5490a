#pragma once

#include <feedline/random.h>

#include <optional>

#include "containers/array/view.h"

namespace feedline::arrays {

/// Draws the position of an element that is not 0, or none if there is none. A stored array is read
/// for that only once, and a few thousand positions are kept. Which those are depends on the
/// elements alone.
std::optional<Shape> draw_foreground(const ArrayView& mask, Random& random);

}  // namespace feedline::arrays

#pragma once

#include <feedline/tensor.h>

#include "media/image/moves.h"

namespace feedline {

/// Masks that follow an image along its moves, by nearest neighbour. Their rows are axis
/// `height_axis`, which is 0 or 1, and their columns the next. `fill` is a scalar of their type.
Tensor move_masks(Tensor masks, std::size_t height_axis, const Tensor& fill, const Moves& moves);

}  // namespace feedline

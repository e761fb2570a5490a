#pragma once

#include "transforms/image/canvas.h"

namespace feedline::image {

/// A negative side is cut off. Nothing is computed unless a side grows.
void pad_canvas(Canvas& canvas, const Padding& padding, const Fill& fill = {0},
                PaddingMode mode = PaddingMode::constant);

}  // namespace feedline::image

#pragma once

#include "media/image/plan.h"

namespace feedline::image {

/// A negative side is cut off. Nothing is computed unless a side grows.
void pad_image(ImagePlan& plan, const Padding& padding, const Fill& fill = {0},
               PaddingMode mode = PaddingMode::constant);

}  // namespace feedline::image

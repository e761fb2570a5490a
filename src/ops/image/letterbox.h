#pragma once

#include <feedline/image.h>

namespace feedline::image {

/// An op that scales as `letterbox` does, and does not pad.
OpPtr fit_into(Size frame);

}  // namespace feedline::image

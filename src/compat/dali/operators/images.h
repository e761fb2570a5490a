#pragma once

#include <cstdint>

#include "compat/dali/operator.h"
#include "media/image/plan.h"

// What several families of image operators share.
namespace feedline::compat::dali {

enum class ColorSpace : std::uint8_t { rgb, bgr, gray, ycbcr, any };

ColorSpace color_space(const Arguments& arguments, std::string_view name);

/// For uint8 pixels whose channels come last. Neither space is `any`.
Tensor in_color_space(const Tensor& pixels, ColorSpace from, ColorSpace to);

/// The argument `name`, which is one of DALI's INTERP constants.
media::FilterKernel interpolation(const Arguments& arguments, std::string_view name);

/// Does the work that `image` has noted. The result is `dtype`, which must be what that work gives.
Tensor computed(ImagePlan& image, DType dtype);

}  // namespace feedline::compat::dali

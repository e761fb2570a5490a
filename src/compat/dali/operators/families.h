#pragma once

#include "compat/dali/operator.h"

// Each file of this folder declares a family of operators.
namespace feedline::compat::dali {

Operators arithmetic_operators();
Operators audio_operators();
Operators blur_operators();
Operators box_crop_operators();
Operators box_operators();
Operators color_operators();
Operators control_operators();
Operators crop_operators();
Operators crop_mirror_normalize_operators();
Operators decoder_operators();
Operators erase_operators();
Operators field_operators();
Operators histogram_operators();
Operators join_operators();
Operators object_operators();
Operators random_operators();
Operators reduction_operators();
Operators reshape_operators();
Operators resize_operators();
Operators spectrum_operators();
Operators subscript_operators();
Operators transform_operators();
Operators warp_operators();

}  // namespace feedline::compat::dali

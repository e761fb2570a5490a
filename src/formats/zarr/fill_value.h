#pragma once

#include <feedline/tensor.h>
#include <feedline/value.h>

namespace feedline::zarr {

/// The element that an array's `fill_value` stands for. Null counts as 0.
Tensor fill_element(const Value& fill, DType dtype);

}  // namespace feedline::zarr

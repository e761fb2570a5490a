#pragma once

#include <feedline/tensor.h>

#include <span>

namespace feedline::media {

/// Writes the values of `from` to `into`, which has as many. For an integer type or bool they are
/// rounded, halves away from zero, and clamped. NaN becomes 0.
void convert_into(const Tensor& from, const Tensor& into);

/// The same in new memory, or `from` itself if it has that type.
Tensor converted(const Tensor& from, DType dtype);

/// An array of `shape` whose elements all are `value`, converted in the same way.
Tensor filled(DType dtype, const Shape& shape, double value);

/// A vector of `values`, converted in the same way.
Tensor vector_of(std::span<const double> values, DType dtype);

}  // namespace feedline::media

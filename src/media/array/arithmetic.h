#pragma once

#include <feedline/tensor.h>

#include <cstdint>

// Arithmetic on whole arrays, which are broadcast as in NumPy.

namespace feedline::media {

enum class Binary : std::uint8_t {
  add,
  subtract,
  multiply,
  /// Integers are cut towards zero.
  divide,
  remainder,
  power,
  minimum,
  maximum,
  arc_tangent,
  bit_and,
  bit_or,
  bit_xor,
  equal,
  not_equal,
  less,
  less_or_equal,
};

constexpr bool is_comparison(Binary op) { return op >= Binary::equal; }

/// Converts both arrays to `dtype`, and computes in that. The result has that type too, or is bool
/// for a comparison. Integers wrap around, and dividing them by zero is a DataError.
Tensor combine(Binary op, const Tensor& a, const Tensor& b, DType dtype);

enum class Reduction : std::uint8_t { sum, minimum, maximum };

/// Reduces the axes on which `shape` has a 1 and `values` has not. The result is float64, or for
/// integers int64 or uint64. A minimum or a maximum of nothing is a DataError.
Tensor reduce(Reduction op, const Tensor& values, const Shape& shape);

}  // namespace feedline::media

#pragma once

#include <feedline/schema.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/error.h"

// What the ops that compute with each element share.

namespace feedline::array {

constexpr bool is_real(DType dtype) { return dtype <= DType::float64; }

inline void require_real(const Feature& input) {
  require(is_real(input.dtype) || input.dtype == DType::any, "it needs real numbers, not {}",
          to_string(input));
}

inline bool is_whole(double value) {
  return value == std::trunc(value) && std::abs(value) < 0x1p63;
}

/// The type in which arithmetic on floats of type T is done.
template <class T>
using Widened = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// Throws a DataError if an integer type cannot hold the value.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_class_v<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(value));
  } else {
    if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> &&
                  !std::is_same_v<From, bool>) {
      using Limits = std::numeric_limits<To>;
      bool fits = false;
      if constexpr (std::is_integral_v<From>) {
        fits = std::in_range<To>(value);
      } else {
        fits = std::trunc(value) >= static_cast<double>(Limits::min()) &&
               value < std::ldexp(1.0, Limits::digits);
      }
      if (!fits)
        fail<DataError>("{} cannot hold {}", to_string(dtype_of<To>()), static_cast<double>(value));
    }
    return static_cast<To>(value);
  }
}

template <class From, class To, class Change>
void transform(const Tensor& input, std::span<std::byte> out, const Change& change) {
  const auto* from = reinterpret_cast<const From*>(input.data());
  std::transform(from, from + input.shape().elements(), reinterpret_cast<To*>(out.data()), change);
}

}  // namespace feedline::array

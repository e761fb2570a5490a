#include "media/array/convert.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/strided.h"
#include "core/visit.h"
#include "media/array/kernels.h"

namespace feedline::media {
namespace {

template <class To, class From>
To rounded_and_clamped(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (!std::is_arithmetic_v<From>) {
    return rounded_and_clamped<To>(static_cast<float>(value));
  } else if constexpr (!std::is_arithmetic_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<To> || std::is_same_v<From, bool>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_same_v<To, bool>) {
    return std::abs(static_cast<double>(value)) >= 0.5;
  } else if constexpr (std::is_floating_point_v<From>) {
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (!(value > static_cast<From>(Limits::min()))) return std::isnan(value) ? 0 : Limits::min();
    const auto whole = static_cast<To>(value);
    const From rest = value - static_cast<From>(whole);
    return whole + (rest >= 0.5F ? 1 : 0) - (rest <= -0.5F ? 1 : 0);
  } else {
    return std::cmp_less(value, Limits::min())      ? Limits::min()
           : std::cmp_greater(value, Limits::max()) ? Limits::max()
                                                    : static_cast<To>(value);
  }
}

}  // namespace

void convert_into(const Tensor& from, const Tensor& into) {
  if (from.dtype() == into.dtype()) {
    std::ranges::copy(from.bytes(), into.data());
  } else if (from.dtype() == DType::uint8 && into.dtype() == DType::float32) {
    kernels::levels_to_floats(from.span<std::uint8_t>(), into.span<float>().data());
  } else if (from.dtype() == DType::float32 && into.dtype() == DType::uint8) {
    kernels::floats_to_levels(from.span<float>(), into.span<std::uint8_t>().data());
  } else {
    visit_real(from.dtype(), [&]<class From>(From) {
      visit_real(into.dtype(), [&]<class To>(To) {
        const auto* first = reinterpret_cast<const From*>(from.data());
        std::transform(first, first + from.shape().elements(), reinterpret_cast<To*>(into.data()),
                       [](From value) { return rounded_and_clamped<To>(value); });
      });
    });
  }
}

Tensor converted(const Tensor& from, DType dtype) {
  if (from.dtype() == dtype) return from;
  Tensor result = Tensor::empty(dtype, from.shape());
  convert_into(from, result);
  return result;
}

Tensor filled(DType dtype, const Shape& shape, double value) {
  Tensor result = Tensor::empty(dtype, shape);
  fill_with(result.bytes(), converted(Tensor::scalar(value), dtype).bytes());
  return result;
}

Tensor vector_of(std::span<const double> values, DType dtype) {
  return converted(Tensor::copy_of(DType::float64, {std::ssize(values)}, values.data()), dtype);
}

}  // namespace feedline::media

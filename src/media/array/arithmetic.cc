#include "media/array/arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "core/error.h"
#include "core/strided.h"
#include "media/array/broadcast.h"
#include "media/array/convert.h"

namespace feedline::media {
namespace {

/// Few types have loops of their own, which keeps the library small. The others widen to these.
DType working_type(DType dtype) {
  using enum DType;
  switch (dtype) {
    case boolean:
    case uint8: return uint8;
    case int8:
    case int16:
    case uint16:
    case int32: return int32;
    case uint32:
    case int64: return int64;
    case uint64:
    case float64: return dtype;
    default: return float32;
  }
}

template <class Visit>
void visit_working(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::uint8: return visit(std::uint8_t{});
    case DType::int32: return visit(std::int32_t{});
    case DType::int64: return visit(std::int64_t{});
    case DType::uint64: return visit(std::uint64_t{});
    case DType::float32: return visit(float{});
    default: return visit(double{});
  }
}

/// The type in which overflow is defined.
template <class T>
using Wrapping =
    std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <class T>
T quotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) fail<DataError>("an integer is divided by zero");
    if (std::is_signed_v<T> && b == T(-1)) return T(-Wrapping<T>(a));
  }
  return a / b;
}

template <class T>
T remainder_of(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return T(Wrapping<T>(a) - (Wrapping<T>(quotient(a, b)) * Wrapping<T>(b)));
  } else {
    return std::remainder(a, b);
  }
}

template <class T>
T raised(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    if (std::cmp_less(exponent, 0)) return 0;
    Wrapping<T> result = 1;
    for (Wrapping<T> square = base; exponent > 0; exponent /= 2, square *= square) {
      if (exponent % 2 == 1) result *= square;
    }
    return T(result);
  } else {
    return std::pow(base, exponent);
  }
}

template <class T, class Function>
void combine_with(const BroadcastWalk& walk, const Tensor& left, const Tensor& right,
                  const Tensor& result, Function function) {
  using Out = std::conditional_t<std::is_same_v<decltype(function(T{}, T{})), bool>, bool, T>;
  const T* const all_a = left.span<T>().data();
  const T* const all_b = right.span<T>().data();
  Out* const all_out = result.span<Out>().data();
  walk.for_each_run([=](const BroadcastWalk::Run& run) {
    const T* a = all_a + run.start[0];
    const T* b = all_b + run.start[1];
    Out* __restrict out = all_out + run.at;
    const std::int64_t count = run.count;
    if (run.moves[0] && run.moves[1]) {
      for (std::int64_t i = 0; i < count; ++i) out[i] = Out(function(a[i], b[i]));
    } else if (run.moves[0]) {
      for (std::int64_t i = 0; i < count; ++i) out[i] = Out(function(a[i], *b));
    } else {
      for (std::int64_t i = 0; i < count; ++i) out[i] = Out(function(*a, b[i]));
    }
  });
}

template <class T, class Use>
void with_function(Binary op, const Use& use) {
  using W = Wrapping<T>;
  switch (op) {
    case Binary::add: return use([](W a, W b) { return a + b; });
    case Binary::subtract: return use([](W a, W b) { return a - b; });
    case Binary::multiply: return use([](W a, W b) { return a * b; });
    case Binary::divide: return use([](T a, T b) { return quotient(a, b); });
    case Binary::remainder: return use(remainder_of<T>);
    case Binary::power: return use(raised<T>);
    case Binary::minimum: return use([](T a, T b) { return std::min(a, b); });
    case Binary::maximum: return use([](T a, T b) { return std::max(a, b); });
    case Binary::equal: return use(std::equal_to<T>());
    case Binary::not_equal: return use(std::not_equal_to<T>());
    case Binary::less: return use(std::less<T>());
    case Binary::less_or_equal: return use(std::less_equal<T>());
    default: break;
  }
  if constexpr (std::is_integral_v<T>) {
    if (op == Binary::bit_and) return use(std::bit_and<T>());
    if (op == Binary::bit_or) return use(std::bit_or<T>());
    if (op == Binary::bit_xor) return use(std::bit_xor<T>());
  } else if (op == Binary::arc_tangent) {
    return use([](T a, T b) { return std::atan2(a, b); });
  }
  fail<OptionError>("it does not work on {}", to_string(dtype_of<T>()));
}

/// Keeps the low bytes of each integer.
Tensor wrapped(const Tensor& wide, DType dtype) {
  Tensor result = Tensor::empty(dtype, wide.shape());
  const auto narrow = static_cast<std::int64_t>(item_size(dtype));
  copy_strided({wide.shape().elements()}, narrow, wide.data(),
               {static_cast<std::int64_t>(item_size(wide.dtype()))}, result.data(), {narrow});
  return result;
}

template <class T, class Total, class Function>
void reduce_with(const Tensor& values, const Tensor& totals, Total start, Function function) {
  const T* const all = values.span<T>().data();
  const std::span<Total> out = totals.span<Total>();
  std::ranges::fill(out, start);
  BroadcastWalk(values.shape(), totals.shape(), {}).for_each_run([=](const auto& run) {
    const T* in = all + run.at;
    Total* __restrict total = &out[run.start[0]];
    if (run.moves[0]) {
      for (std::int64_t i = 0; i < run.count; ++i) total[i] = function(total[i], in[i]);
      return;
    }
    // Several partial results keep the processor busy, and let it use vectors.
    constexpr std::int64_t kParts = 8;
    std::array<Total, kParts> parts;
    parts.fill(start);
    std::int64_t i = 0;
    for (; i + kParts <= run.count; i += kParts) {
      for (std::int64_t k = 0; k < kParts; ++k) parts[k] = function(parts[k], in[i + k]);
    }
    for (; i < run.count; ++i) *total = function(*total, in[i]);
    for (const Total part : parts) *total = function(*total, part);
  });
}

template <class T>
Tensor reduce_as(Reduction op, const Tensor& values, const Shape& shape) {
  using Total =
      std::conditional_t<std::is_floating_point_v<T>, double,
                         std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;
  using Limits = std::numeric_limits<Total>;
  const Total highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const Total lowest = Limits::has_infinity ? -Limits::infinity() : Limits::min();
  Tensor totals = Tensor::empty(dtype_of<Total>(), shape);
  if (op == Reduction::sum) {
    reduce_with<T>(values, totals, Total{0},
                   [](Wrapping<Total> a, Wrapping<Total> b) { return Total(a + b); });
  } else if (op == Reduction::minimum) {
    reduce_with<T>(values, totals, highest, [](Total a, Total b) { return std::min(a, b); });
  } else {
    reduce_with<T>(values, totals, lowest, [](Total a, Total b) { return std::max(a, b); });
  }
  return totals;
}

}  // namespace

Tensor combine(Binary op, const Tensor& a, const Tensor& b, DType dtype) {
  const DType working = working_type(dtype);
  const Shape shape = broadcast_shape(a.shape(), b.shape());
  const BroadcastWalk walk(shape, a.shape(), b.shape());
  const Tensor left = converted(a, working);
  const Tensor right = converted(b, working);
  Tensor result = Tensor::empty(is_comparison(op) ? DType::boolean : working, shape);
  visit_working(working, [&]<class T>(T) {
    with_function<T>(op,
                     [&](auto function) { combine_with<T>(walk, left, right, result, function); });
  });
  if (is_comparison(op) || working == dtype) return result;
  return is_float(dtype) || dtype == DType::boolean ? converted(result, dtype)
                                                    : wrapped(result, dtype);
}

Tensor reduce(Reduction op, const Tensor& values, const Shape& shape) {
  if (op != Reduction::sum && values.shape().elements() == 0 && shape.elements() > 0)
    fail<DataError>("an empty array has no least or greatest value");
  const Tensor working = converted(values, working_type(values.dtype()));
  Tensor totals;
  visit_working(working.dtype(), [&]<class T>(T) { totals = reduce_as<T>(op, working, shape); });
  return totals;
}

}  // namespace feedline::media

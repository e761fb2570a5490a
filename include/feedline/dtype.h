#pragma once

#include <feedline/export.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace feedline {

/// The type of a tensor's elements. Numbers are in the machine's byte order.
enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
  text,   ///< UTF-8: one string (rank 0) or a list of them (rank 1).
  bytes,  ///< A list of byte strings (rank 1). A field with just one is a uint8 vector.
  any,    ///< In a schema only: the samples disagree, and each keeps its own type.
  json,   ///< JSON text (rank 0), which Python gets as lists and dicts.
  none,   ///< In a tensor only: a missing value, which any field that is not fixed may hold.
};

/// Returns the bytes of one element; 0 for the types from text on.
FEEDLINE_API std::size_t item_size(DType dtype);

/// Returns NumPy's name for the type, or "bfloat16", "str", "bytes", "any", "json" or "none".
/// It never dangles.
FEEDLINE_API std::string_view to_string(DType dtype);
/// The inverse of `to_string`. Throws an OptionError for an unknown name.
FEEDLINE_API DType parse_dtype(std::string_view name);

constexpr bool is_string(DType dtype) {
  return dtype == DType::text || dtype == DType::bytes || dtype == DType::json;
}
constexpr bool is_float(DType dtype) { return dtype >= DType::float16 && dtype <= DType::float64; }

/// Returns the type that holds a `T`.
template <class T>
  requires std::is_arithmetic_v<T> && (sizeof(T) <= 8)
constexpr DType dtype_of() {
  using enum DType;
  constexpr std::size_t size = sizeof(T);
  if constexpr (std::is_same_v<std::remove_cv_t<T>, bool>) {
    return boolean;
  } else if constexpr (std::is_floating_point_v<T>) {
    return size == 4 ? float32 : float64;
  } else if constexpr (std::is_signed_v<T>) {
    return size == 1 ? int8 : size == 2 ? int16 : size == 4 ? int32 : int64;
  } else {
    return size == 1 ? uint8 : size == 2 ? uint16 : size == 4 ? uint32 : uint64;
  }
}

}  // namespace feedline

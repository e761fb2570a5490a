#pragma once

#include <cstddef>
#include <cstdint>

namespace feedline::media::kernels {

inline constexpr int kLastFilter = 4;
/// How far past its end each of the three rows may be read, and `out` written.
inline constexpr std::ptrdiff_t kUnfilterSlack = 64;

struct FilteredRow {
  int filter;
  const std::uint8_t* differences;
  const std::uint8_t* above;
  std::uint8_t* out;
  std::ptrdiff_t bytes;
  /// From 1 to 8.
  std::ptrdiff_t pixel_bytes;
};

/// Undoes one of PNG's five filters.
void unfilter(const FilteredRow& row);

}  // namespace feedline::media::kernels

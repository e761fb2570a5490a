#pragma once

#include <cstddef>
#include <cstdint>

// JPEG's inverse DCT, bit for bit as libjpeg's accurate integer method does it. A block becomes a
// square of levels whose `side` is 8, or 4, 2 or 1 for an image of reduced size.

namespace feedline::media::kernels {

/// Blocks are kept in pairs, whose rows of coefficients alternate, so that one 256-bit vector holds
/// a row of both.
inline constexpr std::ptrdiff_t kPairRow = 16;
inline constexpr std::ptrdiff_t kPairSize = 8 * kPairRow;

/// The coefficients of a group: the blocks that make kPairRow levels side by side. With a side of
/// 1, a block is its first coefficient alone.
constexpr std::ptrdiff_t group_size(int side) {
  return side == 1 ? kPairRow : 8 / side * kPairSize;
}

/// Where a block of a row starts. The left half of a group takes the first place in each pair.
constexpr std::ptrdiff_t block_offset(int column, int side) {
  if (side == 1) return column;
  const int x = column * side;
  return (x / kPairRow * group_size(side)) + (x % 8 / side * kPairSize) + (x & 8);
}

struct BlockRow {
  /// They are left as zeros.
  std::int16_t* coefficients;
  /// The quantisation table, as a pair of blocks.
  const std::int16_t* steps;
  std::ptrdiff_t groups;
  int side;
  /// Gets `side` rows of levels, which are centred on zero.
  std::int16_t* out;
  std::ptrdiff_t out_stride;
};

void inverse_dct(const BlockRow& row);

}  // namespace feedline::media::kernels

#pragma once

#include <cstddef>
#include <cstdint>

// JPEG's inverse DCT, bit for bit as libjpeg's accurate integer method does it. A block becomes a
// square of levels whose `side` is 8, or 4, 2 or 1 for an image of reduced size.

namespace feedline::media::kernels {

/// Four blocks are kept in a stack, in which their rows of coefficients alternate, so that one
/// vector holds a row of up to four.
inline constexpr std::ptrdiff_t kGroupRow = 32;
inline constexpr std::ptrdiff_t kStackSize = 8 * kGroupRow;

/// The coefficients of a group: the blocks that make kGroupRow levels side by side. With a side of
/// 1, a block is its first coefficient alone.
constexpr std::ptrdiff_t group_size(int side) {
  return side == 1 ? kGroupRow : 8 / side * kStackSize;
}

/// Where a block of a row starts. Each quarter of a group has its own place in every stack.
constexpr std::ptrdiff_t block_offset(int column, int side) {
  if (side == 1) return column;
  const int x = column * side;
  return (x / kGroupRow * group_size(side)) + (x % 8 / side * kStackSize) + (x & 24);
}

struct BlockRow {
  /// They are left as zeros.
  std::int16_t* coefficients;
  /// The quantisation table, as a stack of blocks.
  const std::int16_t* steps;
  /// The levels in a row. More may be computed, up to a whole group.
  std::ptrdiff_t width;
  int side;
  /// Gets `side` rows of levels, which are centred on zero.
  std::int16_t* out;
  std::ptrdiff_t out_stride;
};

void inverse_dct(const BlockRow& row);

}  // namespace feedline::media::kernels

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "media/image/jpeg/huffman.h"

namespace feedline::media::jpeg {

/// A row of blocks is kept in pairs, whose rows of coefficients alternate, so that one 256-bit
/// vector holds a row of both.
inline constexpr std::ptrdiff_t kPairRow = 16;
inline constexpr std::ptrdiff_t kPairSize = 8 * kPairRow;

constexpr std::ptrdiff_t block_offset(std::ptrdiff_t column) {
  return ((column >> 1) * kPairSize) + ((column & 1) * 8);
}

/// One of the blocks of an MCU.
struct BlockPlan {
  const DcTable* dc;
  const AcTable* ac;
  int component;
  /// Its row of blocks, which must hold zeros. Null if it is not wanted.
  std::int16_t* coefficients;
  /// It is number `column` of the `columns` that an MCU has in that row.
  int column;
  int columns;
};

/// All that is needed to go on decoding from the start of an MCU.
struct EntropyState {
  std::int64_t bit = 0;
  std::array<std::int16_t, 3> predictors{};
};

struct McuRun {
  const std::uint8_t* data;
  /// The data is padded beyond this bit, but no MCU may reach there.
  std::int64_t end_bit;
  std::span<const BlockPlan> blocks;
  int count;
  /// The first MCU's place in the rows of blocks; negative to walk past the MCUs and keep nothing.
  int first_column;
};

/// False if the data is damaged, or ends too early.
bool decode_mcus(const McuRun& run, EntropyState& state);

}  // namespace feedline::media::jpeg

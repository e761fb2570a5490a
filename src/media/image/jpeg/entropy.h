#pragma once

#include <array>
#include <cstdint>

#include "media/image/jpeg/huffman.h"

namespace feedline::media::jpeg {

/// One of the blocks of a row of MCUs.
struct BlockPlan {
  const DcTable* dc;
  const AcTable* ac;
  /// Its place among the inverse DCT's pairs of blocks, which must hold zeros.
  std::int16_t* coefficients;
  int component;
  /// If not, only the first has room.
  bool keeps_ac;
};

/// All that is needed to go on decoding from the start of an MCU.
struct EntropyState {
  std::int64_t bit = 0;
  std::array<std::int16_t, 3> predictors{};

  bool operator==(const EntropyState&) const = default;
};

struct McuRun {
  const std::uint8_t* data;
  /// The data is padded beyond this bit, but no MCU may reach there.
  std::int64_t end_bit;
  /// The first MCU's blocks. If the run keeps them, those of the other MCUs follow.
  const BlockPlan* blocks;
  int blocks_per_mcu;
  int count;
  bool keeps;
};

/// Returns how many MCUs came before the first that is damaged or cut short: `count` if none is.
int decode_mcus(const McuRun& run, EntropyState& state);

}  // namespace feedline::media::jpeg

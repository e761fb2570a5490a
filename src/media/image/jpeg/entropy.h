#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "media/image/jpeg/lookup_tables.h"

namespace feedline::media::jpeg {

/// One of the blocks of a row of MCUs.
struct BlockPlan {
  const DcTable* dc;
  const AcTable* ac;
  /// Its place among the inverse DCT's groups of blocks, which must hold zeros.
  std::int16_t* coefficients;
  /// Where its first coefficient goes, if not only there.
  std::int16_t* first;
  int component;
};

/// All that is needed to go on decoding from the start of an MCU.
struct EntropyState {
  std::int64_t bit = 0;
  std::array<std::int16_t, 3> predictors{};

  bool operator==(const EntropyState&) const = default;
};

struct ScanBits {
  const std::uint8_t* data;
  /// The data is padded beyond this bit, but no block may reach there.
  std::int64_t end;
};

/// Whole MCUs, and the state before them, which decoding moves past them.
struct BlockRun {
  std::span<const BlockPlan> blocks;
  EntropyState& state;
};

// These two return how many blocks came before the first that is damaged or cut short.
std::size_t decode_blocks(const ScanBits& bits, const BlockRun& run);
/// Stores no coefficient.
std::size_t skip_blocks(const ScanBits& bits, const BlockRun& run);

/// Each look-up waits for the one before, so two runs side by side take much less time than one
/// after the other. False if either is damaged.
bool decode_side_by_side(const ScanBits& bits, const BlockRun& first, const BlockRun& second);

}  // namespace feedline::media::jpeg

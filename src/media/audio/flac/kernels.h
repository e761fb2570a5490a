#pragma once

#include <array>
#include <cstdint>

#include "media/audio/flac/bits.h"

// Each sample of a subframe depends on the one before, so vectors work on eight subframes at once.
// A row holds one sample of each, and a subframe's samples lie in one lane of the rows.

namespace feedline::media::flac {

inline constexpr std::ptrdiff_t kLanes = 8;
inline constexpr int kHighestOrder = 32;

using Lanes = std::array<std::int32_t, kLanes>;

struct Predictors {
  Lanes order{};
  Lanes shift{};
  /// For the latest sample first. Those past a lane's order are zero.
  std::array<Lanes, kHighestOrder> weights{};
};

/// As Rice codes hold a number: 0, -1, 1, -2, ... become 0, 1, 2, 3, ...
constexpr std::int32_t fold(std::int32_t value) { return value << 1 ^ value >> 31; }

/// Writes `count` folded numbers to a lane.
void read_rice(Bits& bits, unsigned parameter, std::int32_t* lane, std::int64_t count);

/// Turns folded warm-up samples and residuals into samples of up to 17 bits. Before `rows` lie
/// kHighestOrder more, which hold anything.
void predict(const Predictors& predictors, std::int32_t* rows, std::int64_t count);

}  // namespace feedline::media::flac

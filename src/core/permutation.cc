#include "core/permutation.h"

#include <algorithm>
#include <bit>

namespace feedline {
namespace {

// Narrow halves mix slowly, so small sets get a wider domain and more rounds.
constexpr int kFewestBits = 6;
constexpr int kBitsForFewRounds = 14;

}  // namespace

Permutation::Permutation(std::int64_t size, Random random) : size_(size) {
  const int bits = std::max<int>(kFewestBits, std::bit_width(std::max(size_, 1UL) - 1));
  low_bits_ = bits / 2;
  high_bits_ = bits - low_bits_;
  rounds_ = bits < kBitsForFewRounds ? 16 : 6;
  for (std::uint64_t& key : keys_) key = random.bits();
}

std::int64_t Permutation::operator()(std::int64_t position) const {
  std::uint64_t value = encipher(position);
  while (value >= size_) value = encipher(value);
  return static_cast<std::int64_t>(value);
}

std::uint64_t Permutation::encipher(std::uint64_t value) const {
  const std::uint64_t low_mask = (1UL << low_bits_) - 1;
  const std::uint64_t high_mask = (1UL << high_bits_) - 1;
  std::uint64_t low = value & low_mask;
  std::uint64_t high = value >> low_bits_;
  // Adding reaches odd permutations too, which the usual exclusive-or cannot.
  for (int round = 0; round < rounds_; round += 2) {
    low = (low + Random::mix(high ^ keys_[round])) & low_mask;
    high = (high + Random::mix(low ^ keys_[round + 1])) & high_mask;
  }
  return (high << low_bits_) | low;
}

}  // namespace feedline

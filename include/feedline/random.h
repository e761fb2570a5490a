#pragma once

#include <feedline/export.h>

#include <cstdint>
#include <string_view>

namespace feedline {

/// A counter-based generator: draw n is a pure function of the key and n, on every platform. Saved
/// loader states depend on its exact output, which therefore never changes. It is cheap to copy,
/// and a copy repeats its draws. One thread at a time may draw from it.
class FEEDLINE_API Random {
 public:
  explicit Random(std::uint64_t seed) : key_(mix(seed + kGolden)) {}

  /// Returns an independent generator that depends on the key and `label` alone, whatever has been
  /// drawn from this one.
  template <class Integer>
  Random fork(Integer label) const {
    return Random(key_ ^ mix(static_cast<std::uint64_t>(label)));
  }
  /// The same, with the hash of `label`.
  Random fork_named(std::string_view label) const;

  /// Draws 64 bits. Each method below takes one such draw, but `normal` takes two.
  std::uint64_t bits() { return mix(key_ + (++counter_ * kGolden)); }
  /// Draws from [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  /// Draws from [low, high).
  double uniform(double low, double high) { return low + ((high - low) * uniform()); }
  /// Draws from [0, bound). `bound` must be positive.
  std::int64_t below(std::int64_t bound);
  /// Returns true with this probability.
  bool chance(double probability) { return uniform() < probability; }
  /// Draws from the normal distribution with mean 0 and deviation 1.
  double normal();

  /// SplitMix64's finaliser: a bijection in which every input bit affects every output bit.
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }

 private:
  static constexpr std::uint64_t kGolden = 0x9E3779B97F4A7C15;

  std::uint64_t key_;
  std::uint64_t counter_ = 0;
};

}  // namespace feedline

#pragma once

#include <feedline/random.h>

#include <array>
#include <cstdint>
#include <span>
#include <utility>

namespace feedline {

/// A random permutation of [0, size) that takes no memory: a Feistel network over the next power of
/// two, applied again until it lands inside. Saved loader states depend on its exact output.
class Permutation {
 public:
  Permutation(std::int64_t size, Random random);

  std::int64_t operator()(std::int64_t position) const;

 private:
  std::uint64_t encipher(std::uint64_t value) const;

  std::uint64_t size_;
  int low_bits_;
  int high_bits_;
  int rounds_;
  std::array<std::uint64_t, 16> keys_{};
};

/// Fisher-Yates. Unlike std::shuffle, it gives the same order with every standard library.
template <class T>
void shuffle(std::span<T> items, Random& random) {
  for (std::int64_t last = std::ssize(items) - 1; last > 0; --last) {
    std::swap(items[last], items[random.below(last + 1)]);
  }
}

}  // namespace feedline

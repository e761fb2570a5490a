#pragma once

#include <feedline/random.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace feedline {

/// Hashes a sequence of values. Saved loader states hold its results, so they never change.
class Hash {
 public:
  Hash& add(std::span<const std::byte> bytes);
  Hash& add(std::string_view text) { return add(std::as_bytes(std::span(text))); }
  Hash& add(std::integral auto number) {
    state_ = Random::mix(state_ + 1) ^ static_cast<std::uint64_t>(number);
    return *this;
  }

  std::uint64_t value() const { return Random::mix(state_); }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace feedline

#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace feedline::media::flac {

/// Reads bits, the highest first. Past the end it gives nonsense, and `has_overrun` says so.
struct Bits {
  /// So many bytes after the end must be readable.
  static constexpr std::size_t kSlack = 8;
  /// So many of the bits that `peek` gives are the stream's.
  static constexpr unsigned kPeeked = 57;

  explicit Bits(std::span<const std::uint8_t> bytes) : data(bytes.data()), size(bytes.size()) {}

  bool has_overrun() const { return position > 8 * size; }

  std::uint64_t peek() const {
    std::uint64_t word = 0;
    std::memcpy(&word, data + (position / 8 < size ? position / 8 : size), sizeof word);
    return __builtin_bswap64(word) << position % 8;
  }

  /// Up to 32 bits.
  std::uint32_t take(unsigned count) {
    const auto value = static_cast<std::uint32_t>(peek() >> 1 >> (63 - count));
    position += count;
    return value;
  }

  std::int32_t take_signed(unsigned count) {
    return count == 0 ? 0 : static_cast<std::int32_t>(take(count) << (32 - count)) >> (32 - count);
  }

  /// The number of zeros before the next one.
  std::uint32_t take_unary() {
    std::uint32_t zeros = 0;
    for (; peek() >> 32 == 0 && !has_overrun(); position += 32) zeros += 32;
    const int rest = std::countl_zero(peek());
    position += rest + 1;
    return zeros + rest;
  }

  const std::uint8_t* data;
  std::size_t size;
  std::size_t position = 0;
};

}  // namespace feedline::media::flac

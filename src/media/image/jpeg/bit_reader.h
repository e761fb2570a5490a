#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace feedline::media::jpeg {

/// Holds the coming bits of unstuffed data at the top of a word. It is always inlined, and so gets
/// the instructions of its caller's target.
class BitReader {
 public:
  /// The bits that are ready after a refill.
  static constexpr int kReady = 57;

  [[gnu::always_inline]] BitReader(const std::uint8_t* data, std::int64_t bit)
      : data_(data), position_(bit) {
    refill();
  }

  [[gnu::always_inline]] void refill() {
    static_assert(std::endian::native == std::endian::little);
    std::memcpy(&bits_, data_ + (position_ / 8), sizeof bits_);
    bits_ = __builtin_bswap64(bits_) << (position_ % 8);
  }

  [[gnu::always_inline]] std::uint64_t bits() const { return bits_; }
  /// `count` may be 0.
  [[gnu::always_inline]] std::uint64_t peek(std::uint64_t count) const {
    return bits_ >> 1 >> (63 - count);
  }
  [[gnu::always_inline]] void drop(std::uint64_t count) {
    bits_ <<= count;
    position_ += count;
  }
  [[gnu::always_inline]] std::uint64_t take(std::uint64_t count) {
    const std::uint64_t taken = peek(count);
    drop(count);
    return taken;
  }
  [[gnu::always_inline]] std::int64_t position() const {
    return static_cast<std::int64_t>(position_);
  }

 private:
  const std::uint8_t* data_;
  std::uint64_t position_;
  std::uint64_t bits_ = 0;
};

/// Where each zigzag position lies in a block whose rows are `row_stride` apart. What falls beyond
/// the last goes to the first place, so that storing needs no test.
constexpr std::array<std::uint8_t, 256> zigzag_places(int row_stride) {
  std::array<std::uint8_t, 256> places{};
  std::size_t next = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int step = 0; step <= diagonal; ++step) {
      const int row = diagonal % 2 == 1 ? step : diagonal - step;
      if (row < 8 && diagonal - row < 8) places[next++] = (row * row_stride) + diagonal - row;
    }
  }
  return places;
}

}  // namespace feedline::media::jpeg

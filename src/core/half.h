#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace feedline {

/// IEEE binary16. Conversion rounds to nearest, ties to even.
class Float16 {
 public:
  Float16() = default;
  explicit Float16(float value) {
    const float magnitude = std::fabs(value);
    const auto raw = std::bit_cast<std::uint32_t>(magnitude);
    std::uint32_t bits = 0;
    if (std::isnan(value)) {
      bits = kInfinity | 0x200;
    } else if (magnitude >= 65520.0F) {
      bits = kInfinity;
    } else if (magnitude < 0x1p-14F) {
      bits = std::lrint(magnitude * 0x1p24F);
    } else {
      bits = (raw - kExponentGap + 0xFFF + ((raw >> 13) & 1)) >> 13;
    }
    bits_ = static_cast<std::uint16_t>(bits | (std::signbit(value) ? kSign : 0));
  }

  explicit operator float() const {
    const std::uint32_t rest = bits_ & ~kSign;
    float magnitude = std::bit_cast<float>((rest << 13) + kExponentGap);
    if (rest < 0x400) magnitude = static_cast<float>(rest) * 0x1p-24F;
    if (rest >= kInfinity) magnitude = rest == kInfinity ? INFINITY : NAN;
    return (bits_ & kSign) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr std::uint32_t kSign = 0x8000;
  static constexpr std::uint32_t kInfinity = 0x7C00;
  static constexpr std::uint32_t kExponentGap = (127 - 15) << 23;

  std::uint16_t bits_ = 0;
};

/// The upper half of a float. Conversion rounds to nearest, ties to even.
class BFloat16 {
 public:
  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto raw = std::bit_cast<std::uint32_t>(value);
    bits_ = std::isnan(value) ? 0x7FC0 : (raw + 0x7FFF + ((raw >> 16) & 1)) >> 16;
  }

  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16); }

 private:
  std::uint16_t bits_ = 0;
};

}  // namespace feedline

#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace feedline::media::jpeg {

/// The symbol for a run of zeros that does not end in a value.
inline constexpr int kSixteenZeros = 0xF0;

/// A Huffman table as a file gives it.
struct HuffmanSpec {
  /// How many codes there are of 1 to 16 bits.
  std::span<const std::uint8_t, 16> counts;
  std::span<const std::uint8_t, 256> symbols;
};

/// Decodes by comparing with the largest code of each length. The look-up tables leave it only the
/// rare symbols.
class CanonicalCode {
 public:
  struct Match {
    /// 0 if no code matches.
    int length;
    int symbol;
  };

  /// False if the lengths do not make a prefix code.
  bool build(const HuffmanSpec& spec);
  bool is_built_from(const HuffmanSpec& spec) const;
  int largest_symbol() const;

  /// The code at the top of `bits`.
  Match match(std::uint64_t bits) const {
    const auto top = static_cast<std::int32_t>(bits >> 48);
    int length = 1;
    for (int shorter = 1; shorter <= 16; ++shorter) length += top >= ends_[shorter] ? 1 : 0;
    if (length > 16) return {0, 0};
    return {length, symbols_[(top >> (16 - length)) + offsets_[length]]};
  }

  /// Calls `visit(match, start, count)` for each code of up to `longest` bits, with the stretch of
  /// that many bits' values that begin with it.
  template <class Visit>
  [[gnu::always_inline]] void for_each(int longest, const Visit& visit) const {
    for (int length = 1; length <= longest; ++length) {
      const int spare = 16 - length;
      for (int code = ends_[length - 1] >> spare; code < ends_[length] >> spare; ++code) {
        visit(Match{length, symbols_[code + offsets_[length]]}, code << (longest - length),
              1 << (longest - length));
      }
    }
  }

 private:
  // By length: the first 16 bits past its codes, and what turns a code into its symbol's position.
  std::array<std::int32_t, 17> ends_{};
  std::array<std::int32_t, 17> offsets_{};
  std::array<std::uint8_t, 16> counts_{};
  std::array<std::uint8_t, 256> symbols_{};
};

/// The coefficient that `size` bits stand for: the lower half of their values are negative.
constexpr int extend(std::uint32_t bits, unsigned size) {
  const std::uint32_t all = (1U << size) - 1;
  const std::uint32_t value = bits & all;
  return static_cast<int>(value > all / 2 ? value : value - all);
}

}  // namespace feedline::media::jpeg

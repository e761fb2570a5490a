#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace feedline::media::jpeg {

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
  void for_each(int longest, const Visit& visit) const;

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

/// The most bits that a value has in a valid file. The look-up tables leave out longer ones.
inline constexpr int kLargestSize = 11;

struct DcTable {
  static constexpr int kBits = 9;
  struct Entry {
    /// The bits of the code and of the value; 0 for a rare symbol.
    std::uint8_t length;
    std::uint8_t size;
  };

  bool build(const HuffmanSpec& spec);

  std::array<Entry, 1 << kBits> entries;
  CanonicalCode code;
};

/// Decoding is a chain of dependent look-ups, so each takes two coefficients where it can: a
/// `first` that lies wholly within the index, and a `last` of which only the code must. Where just
/// one fits, it is the last, and the first is a value that the last overwrites, or a zero.
struct AcTable {
  static constexpr int kBits = 11;
  /// These advances leave the block from any position, and by more than any coefficient does.
  static constexpr int kEndOfBlock = 128;
  static constexpr int kRareSymbol = 192;

  struct alignas(4) Entry {
    /// The bits and the zigzag positions that both take. A rare symbol takes no bits.
    std::uint8_t length;
    std::uint8_t advance;
    /// The zeros before the first.
    std::uint8_t first_run;
    std::uint8_t last_size;
  };

  /// The entry for one symbol alone.
  static Entry single(const CanonicalCode::Match& match) {
    constexpr int kSixteenZeros = 0xF0;
    const int size = match.symbol & 15;
    const int run = match.symbol >> 4;
    const bool ends_block = size == 0 && match.symbol != kSixteenZeros;
    return {static_cast<std::uint8_t>(match.length + size),
            static_cast<std::uint8_t>(ends_block ? kEndOfBlock : run + 1),
            static_cast<std::uint8_t>(size == 0 ? 0 : run), static_cast<std::uint8_t>(size)};
  }

  bool build(const HuffmanSpec& spec);

  std::array<Entry, 1 << kBits> entries;
  std::array<std::int8_t, 1 << kBits> first_values;
  /// The bits to take if the first coefficient turns out to end its block.
  std::array<std::uint8_t, 1 << kBits> first_lengths;
  CanonicalCode code;

 private:
  void add_pairs(int start, Entry first);
};

}  // namespace feedline::media::jpeg

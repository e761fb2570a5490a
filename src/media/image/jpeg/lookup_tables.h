#pragma once

#include <array>
#include <cstdint>

#include "media/image/jpeg/bit_reader.h"
#include "media/image/jpeg/huffman.h"
#include "media/image/kernels/idct.h"

// The tables by which a sequential scan is decoded. An entry's last value is the bits that the
// entry takes, read as a number, plus an offset that cancels the codes among them and gives the
// sign.

namespace feedline::media::jpeg {

/// The most bits that a value has in a valid file. The tables leave out longer ones.
inline constexpr int kLargestSize = 11;

struct DcTable {
  static constexpr int kBits = 9;
  struct Entry {
    /// The bits of the code and of the value; 0 for a rare symbol.
    std::uint8_t length;
    /// 64 less that.
    std::uint8_t shift;
    std::int16_t offset;
  };

  /// False if `spec` is not valid.
  bool build(const HuffmanSpec& spec);

  std::array<Entry, 1 << kBits> entries;
  CanonicalCode code;
};

/// Decoding is a chain of dependent look-ups, so each takes two coefficients where it can: a
/// `first` that lies wholly within the index, and a `last` of which only the code and the sign
/// must. Where just one fits, it is the last, and the first is a zero before it.
struct AcTable {
  static constexpr int kBits = 11;
  /// These advances leave the block from any position, and by more than any coefficient does.
  static constexpr int kEndOfBlock = 128;
  static constexpr int kRareSymbol = 192;

  struct alignas(4) Entry {
    /// The zigzag positions that both take.
    std::uint8_t advance;
    /// The zeros before the first.
    std::uint8_t first_run;
    std::int8_t first_value;
    std::uint8_t shift;
  };

  /// The zigzag positions that a symbol takes.
  static constexpr int advance_of(int symbol) {
    return symbol % 16 == 0 && symbol != kSixteenZeros ? kEndOfBlock : (symbol / 16) + 1;
  }

  /// False if `spec` is not valid.
  bool build(const HuffmanSpec& spec);

  std::array<Entry, 1 << kBits> entries;
  std::array<std::int16_t, 1 << kBits> offsets;
  /// The bits that both take. A rare symbol takes none.
  std::array<std::uint8_t, 1 << kBits> lengths;
  /// Here, it needs no register of its own. What goes astray to a block's first place is
  /// overwritten, since that is written last.
  std::array<std::uint8_t, 256> places = zigzag_places(kernels::kGroupRow);
  CanonicalCode code;
};

}  // namespace feedline::media::jpeg

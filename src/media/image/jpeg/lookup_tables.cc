#include "media/image/jpeg/lookup_tables.h"

#include <algorithm>

// Most photos have tables of their own, so building them must be quick.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/jpeg/lookup_tables.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::jpeg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kBits = AcTable::kBits;
// A first coefficient must fit in a signed byte.
constexpr int kLargestFirstSize = 7;

constexpr hn::ScalableTag<std::uint32_t> kWords;
constexpr hn::RebindToSigned<decltype(kWords)> kInts;
using Words = hn::Vec<decltype(kWords)>;

HWY_INLINE Words all(std::uint32_t value) { return hn::Set(kWords, value); }
HWY_INLINE auto is_below(Words a, Words b) {
  return hn::RebindMask(kWords, hn::Lt(hn::BitCast(kInts, a), hn::BitCast(kInts, b)));
}

/// Packs a symbol into a word, with a byte for each part.
std::uint32_t symbol_word(int code_length, int size, int run, int advance) {
  return code_length | (size << 8) | (run << 16) | (static_cast<std::uint32_t>(advance) << 24);
}

struct Symbols {
  HWY_INLINE explicit Symbols(Words words)
      : code_length(words & all(0xFF)),
        size(hn::ShiftRight<8>(words) & all(0xFF)),
        run(hn::ShiftRight<16>(words) & all(0xFF)),
        advance(hn::ShiftRight<24>(words)) {}

  Words code_length;
  Words size;
  Words run;
  Words advance;
};

/// For a value of `size` bits that follows `before` bits of `index`.
HWY_INLINE Words value_offset(Words index, Words before, Words size) {
  const Words with_sign = (index + index) >> (all(kBits) - before);
  const Words below_zero =
      hn::IfThenZeroElse(hn::TestBit(with_sign, all(1)), (all(1) << size) - all(1));
  return all(0) - (hn::ShiftRight<1>(with_sign) << size) - below_zero;
}

template <class T>
HWY_INLINE void store_low(Words words, T* out) {
  const hn::Rebind<std::make_unsigned_t<T>, decltype(kWords)> narrow;
  hn::StoreU(hn::TruncateTo(narrow, words), narrow,
             reinterpret_cast<std::make_unsigned_t<T>*>(out));
}

void fill_entries(AcTable& table) {
  std::array<std::uint32_t, 1 << kBits> singles;
  singles.fill(symbol_word(0, 0, 0, AcTable::kRareSymbol));
  table.code.for_each(kBits, [&](CanonicalCode::Match match, int start, int count) HWY_ATTR {
    const int size = match.symbol % 16;
    if (size > kLargestSize || (size > 0 && match.length == kBits)) return;
    std::fill_n(&singles[start], count,
                symbol_word(match.length, size, size == 0 ? 0 : match.symbol / 16,
                            AcTable::advance_of(match.symbol)));
  });

  for (std::uint32_t i = 0; i < singles.size(); i += hn::MaxLanes(kWords)) {
    const Words index = hn::Iota(kWords, 0) + all(i);
    const Symbols first(hn::LoadU(kWords, &singles[i]));
    const Words first_length = first.code_length + first.size;
    const Words rest = (index << first_length) & all(singles.size() - 1);
    const Symbols last(hn::GatherIndex(kWords, singles.data(), hn::BitCast(kInts, rest)));

    const Words needed = first_length + last.code_length + hn::Min(last.size, all(1));
    const auto is_pair = hn::And(hn::And(is_below(all(0), hn::Min(first.size, last.code_length)),
                                         is_below(first.size, all(kLargestFirstSize + 1))),
                                 is_below(needed, all(kBits + 1)));
    const Words before =
        hn::IfThenElse(is_pair, first_length + last.code_length, first.code_length);
    const Words size = hn::IfThenElse(is_pair, last.size, first.size);
    const Words advance = first.advance + hn::IfThenElseZero(is_pair, last.advance);
    const Words shift = (all(64) - before - size) & all(63);
    const Words first_value = (index >> (all(kBits) - hn::Min(first_length, all(kBits)))) +
                              value_offset(index, first.code_length, first.size);
    hn::StoreU(advance | hn::ShiftLeft<8>(first.run) |
                   hn::ShiftLeft<16>(hn::IfThenElseZero(is_pair, first_value & all(0xFF))) |
                   hn::ShiftLeft<24>(shift),
               kWords, reinterpret_cast<std::uint32_t*>(&table.entries[i]));
    store_low(value_offset(index, before, size), &table.offsets[i]);
    store_low(before + size, &table.lengths[i]);
  }
}

}  // namespace
}  // namespace feedline::media::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::jpeg {

HWY_EXPORT(fill_entries);

bool DcTable::build(const HuffmanSpec& spec) {
  if (!code.build(spec)) return false;
  entries.fill({});
  code.for_each(kBits - 1, [&](CanonicalCode::Match match, int start, int count) {
    const int size = match.symbol;
    if (size > kLargestSize) return;
    const auto length = static_cast<std::uint8_t>(match.length + size);
    const auto shift = static_cast<std::uint8_t>(64 - length);
    const int offset = -((start / count) << size);
    // The first half of its stretch is for negative values.
    const auto negative = entries.begin() + (std::ptrdiff_t{2} * start);
    std::fill_n(negative, count,
                Entry{length, shift, static_cast<std::int16_t>(offset + 1 - (1 << size))});
    std::fill_n(negative + count, count, Entry{length, shift, static_cast<std::int16_t>(offset)});
  });
  return code.largest_symbol() <= 15;
}

bool AcTable::build(const HuffmanSpec& spec) {
  if (!code.build(spec)) return false;
  HWY_DYNAMIC_DISPATCH(fill_entries)(*this);
  return true;
}

}  // namespace feedline::media::jpeg
#endif

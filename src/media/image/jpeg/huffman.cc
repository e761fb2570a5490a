#include "media/image/jpeg/huffman.h"

#include <algorithm>

namespace feedline::media::jpeg {
namespace {

// A first coefficient must fit in a signed byte.
constexpr int kLargestFirstSize = 7;

}  // namespace

bool CanonicalCode::build(const HuffmanSpec& spec) {
  std::int32_t next_code = 0;
  std::int32_t next_symbol = 0;
  for (int length = 1; length <= 16; ++length, next_code *= 2) {
    offsets_[length] = next_symbol - next_code;
    next_code += spec.counts[length - 1];
    next_symbol += spec.counts[length - 1];
    if (next_code > 1 << length || next_symbol > std::ssize(symbols_)) return false;
    ends_[length] = next_code << (16 - length);
  }
  std::ranges::copy(spec.symbols, symbols_.begin());
  return true;
}

template <class Visit>
void CanonicalCode::for_each(int longest, const Visit& visit) const {
  for (int length = 1; length <= longest; ++length) {
    const int spare = 16 - length;
    for (int code = ends_[length - 1] >> spare; code < ends_[length] >> spare; ++code) {
      visit(Match{length, symbols_[code + offsets_[length]]}, code << (longest - length),
            1 << (longest - length));
    }
  }
}

bool DcTable::build(const HuffmanSpec& spec) {
  if (!code.build(spec)) return false;
  entries.fill({});
  bool sound = true;
  code.for_each(16, [&](CanonicalCode::Match match, int /*start*/, int /*count*/) {
    sound &= match.symbol <= 15;
  });
  code.for_each(kBits, [&](CanonicalCode::Match match, int start, int count) {
    std::fill_n(&entries[start], count,
                Entry{static_cast<std::uint8_t>(match.length + match.symbol),
                      static_cast<std::uint8_t>(match.symbol)});
  });
  return sound;
}

bool AcTable::build(const HuffmanSpec& spec) {
  if (!code.build(spec)) return false;
  entries.fill({0, kLongCode, 0, 0});
  first_lengths.fill(0);
  code.for_each(kBits, [&](CanonicalCode::Match match, int start, int count) {
    std::fill_n(&entries[start], count, single(match));
    std::fill_n(&first_lengths[start], count, single(match).length);
  });

  code.for_each(kBits, [&](CanonicalCode::Match match, int start, int /*count*/) {
    const Entry first = single(match);
    const unsigned size = first.last_size();
    const int spare = kBits - first.length;
    if (size == 0 || size > kLargestFirstSize || spare <= 0) return;
    code.for_each(spare, [&](CanonicalCode::Match second, int offset, int count) {
      const Entry last = single(second);
      Entry both{static_cast<std::uint8_t>(first.length + last.length),
                 static_cast<std::uint8_t>(first.advance + last.advance), 0,
                 static_cast<std::uint8_t>((first.first_run() << 4) | last.last_size())};
      for (int bits = 0; bits < 1 << size; ++bits) {
        both.first_value = static_cast<std::int8_t>(extend(bits, size));
        std::fill_n(&entries[start + (bits << spare) + offset], count, both);
      }
    });
  });
  return true;
}

}  // namespace feedline::media::jpeg

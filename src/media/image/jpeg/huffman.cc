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
  std::ranges::copy(spec.counts, counts_.begin());
  std::ranges::copy(spec.symbols, symbols_.begin());
  return true;
}

bool CanonicalCode::is_built_from(const HuffmanSpec& spec) const {
  return std::ranges::equal(spec.counts, counts_) && std::ranges::equal(spec.symbols, symbols_);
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
  bool is_valid = true;
  code.for_each(16, [&](CanonicalCode::Match match, int /*start*/, int /*count*/) {
    is_valid &= match.symbol <= 15;
  });
  code.for_each(kBits, [&](CanonicalCode::Match match, int start, int count) {
    if (match.symbol > kLargestSize) return;
    std::fill_n(&entries[start], count,
                Entry{static_cast<std::uint8_t>(match.length + match.symbol),
                      static_cast<std::uint8_t>(match.symbol)});
  });
  return is_valid;
}

bool AcTable::build(const HuffmanSpec& spec) {
  if (!code.build(spec)) return false;
  entries.fill({0, kRareSymbol, 0, 0});
  first_values.fill(0);
  code.for_each(kBits, [&](CanonicalCode::Match match, int start, int count) {
    const Entry entry = single(match);
    const unsigned size = entry.last_size;
    if (size > kLargestSize) return;
    std::fill_n(&first_lengths[start], count, entry.length);
    if (size > 0 && size <= kLargestFirstSize && entry.length < kBits) {
      add_pairs(start, entry);
    } else {
      std::fill_n(&entries[start], count, entry);
    }
  });
  return true;
}

/// Fills the stretch of the first coefficient's lowest value, and copies it for the others.
void AcTable::add_pairs(int start, Entry first) {
  const int spare = kBits - first.length;
  const int stretch = 1 << spare;
  std::fill_n(&entries[start], stretch, first);
  code.for_each(spare, [&](CanonicalCode::Match match, int offset, int count) {
    const Entry last = single(match);
    if (last.last_size > kLargestSize) return;
    std::fill_n(&entries[start + offset], count,
                Entry{static_cast<std::uint8_t>(first.length + last.length),
                      static_cast<std::uint8_t>(first.advance + last.advance), first.first_run,
                      last.last_size});
  });
  const unsigned size = first.last_size;
  for (int done = stretch; done < stretch << size; done *= 2)
    std::copy_n(&entries[start], done, &entries[start + done]);
  for (int bits = 0; bits < 1 << size; ++bits)
    std::fill_n(&first_values[start + (bits << spare)], stretch, extend(bits, size));
}

}  // namespace feedline::media::jpeg

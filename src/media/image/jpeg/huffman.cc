#include "media/image/jpeg/huffman.h"

#include <algorithm>

namespace feedline::media::jpeg {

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

int CanonicalCode::largest_symbol() const {
  int largest = 0;
  for_each(16, [&](Match match, int /*start*/, int /*count*/) {
    largest = std::max(largest, match.symbol);
  });
  return largest;
}

}  // namespace feedline::media::jpeg

#include "media/image/jpeg/progressive_scan.h"

#include <algorithm>
#include <bit>

#include "media/image/jpeg/bit_reader.h"
#include "media/image/jpeg/frame.h"

// There are no vectors here, but each target brings its instructions for counting and shifting
// bits.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/jpeg/progressive_scan.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::jpeg::HWY_NAMESPACE {
namespace {

constexpr std::array<std::uint8_t, 256> kPlaces = zigzag_places(8);

class SymbolTable {
 public:
  static constexpr int kBits = 10;

  struct alignas(4) Symbol {
    /// Of the code, and then with the value's. No code is empty.
    std::uint8_t code_length = 0;
    std::uint8_t length = 0;
    std::uint8_t run = 0;
    std::uint8_t size = 0;
  };

  explicit SymbolTable(const CanonicalCode& code) : code_(code) {
    code.for_each(kBits, [&](CanonicalCode::Match match, int start, int count)
                             HWY_ATTR { std::fill_n(&symbols_[start], count, symbol_of(match)); });
  }

  /// Needs kBits ready, and refills. Takes nothing.
  HWY_INLINE Symbol next(BitReader& reader, bool& damaged) const {
    const Symbol symbol = symbols_[reader.bits() >> (64 - kBits)];
    reader.refill();
    if (HWY_LIKELY(symbol.code_length != 0)) return symbol;
    const CanonicalCode::Match match = code_.match(reader.bits());
    damaged |= match.length == 0;
    return symbol_of(match);
  }

 private:
  HWY_INLINE static Symbol symbol_of(CanonicalCode::Match match) {
    const auto size = static_cast<std::uint8_t>(match.symbol % 16);
    return {static_cast<std::uint8_t>(match.length), static_cast<std::uint8_t>(match.length + size),
            static_cast<std::uint8_t>(match.symbol / 16), size};
  }

  const CanonicalCode& code_;
  std::array<Symbol, 1 << kBits> symbols_{};
};

/// What starts afresh at each restart marker.
struct Segment {
  BitReader reader;
  std::int64_t end_bit;
  bool damaged = false;
  std::array<int, 3> predictors{};
  /// The coming blocks in which no coefficient becomes nonzero.
  std::int64_t empty_blocks = 0;

  /// For a symbol that ends a block, and tells how many more are empty.
  HWY_INLINE void end_blocks(SymbolTable::Symbol symbol) {
    reader.drop(symbol.code_length);
    empty_blocks = (1 << symbol.run) + static_cast<std::int64_t>(reader.take(symbol.run));
  }
};

/// Calls `decode(segment, y, x)` for each wanted MCU.
template <class Decode>
HWY_INLINE bool for_each_mcu(const ProgressiveScan& scan, const Decode& decode) {
  const std::int64_t width = scan.mcus.width;
  const std::int64_t count = scan.mcus.height * width;
  const std::int64_t interval = scan.restart_interval > 0 ? scan.restart_interval : count;
  if (scan.data.segments() != divide_up(count, interval)) return false;
  const std::int64_t wanted = scan.wanted_rows * width;
  int y = 0;
  int x = 0;
  for (std::int64_t number = 0; number * interval < wanted; ++number) {
    Segment segment{{scan.data.bytes(), scan.data.segment_begin(number)},
                    scan.data.segment_end(number)};
    for (auto left = std::min(interval, wanted - (number * interval)); left > 0; --left) {
      decode(segment, y, x);
      if (segment.damaged || segment.reader.position() > segment.end_bit) return false;
      if (++x < width) continue;
      x = 0;
      ++y;
    }
  }
  return true;
}

HWY_NOINLINE bool decode_dc(const ProgressiveScan& scan) {
  std::vector<SymbolTable> tables;
  for (const ProgressiveScan::Part& part : scan.parts) {
    if (scan.band.refines) break;
    if (part.code->largest_symbol() > 15) return false;
    tables.emplace_back(*part.code);
  }
  const auto next_value = [&](Segment& segment, std::size_t part) HWY_ATTR -> unsigned {
    if (scan.band.refines) {
      segment.reader.refill();
      return segment.reader.take(1);
    }
    const SymbolTable::Symbol symbol = tables[part].next(segment.reader, segment.damaged);
    int& predictor = segment.predictors[part];
    predictor += extend(segment.reader.take(symbol.length), symbol.size);
    segment.damaged |= predictor != static_cast<std::int16_t>(predictor);
    return predictor;
  };
  return for_each_mcu(scan, [&](Segment& segment, int row, int column) HWY_ATTR {
    for (std::size_t i = 0; i < scan.parts.size(); ++i) {
      const auto [down, across] = scan.parts[i].blocks;
      for (int y = row * down; y < (row + 1) * down; ++y) {
        for (int x = column * across; x < (column + 1) * across; ++x) {
          const unsigned bits = next_value(segment, i) << scan.band.bit;
          if (std::int16_t* block = scan.parts[i].store->block(y, x))
            *block = static_cast<std::int16_t>(*block | bits);
        }
      }
    }
  });
}

/// The first scan of a band. `block` may be null unless `kKeep`.
template <bool kKeep>
HWY_INLINE void begin_block(Segment& segment, const SymbolTable& table, const Band band,
                            std::uint64_t& nonzeros, std::int16_t* block) {
  std::uint64_t found = 0;
  int position = band.first;
  for (; position <= band.last; ++position) {
    const SymbolTable::Symbol symbol = table.next(segment.reader, segment.damaged);
    if (HWY_UNLIKELY(symbol.size == 0)) {
      if (symbol.run < 15) {
        segment.end_blocks(symbol);
        --segment.empty_blocks;
        break;
      }
      segment.reader.drop(symbol.length);
      position += symbol.run;
      continue;
    }
    position += symbol.run;
    const int value = extend(segment.reader.take(symbol.length), symbol.size);
    if (kKeep) block[kPlaces[position]] = static_cast<std::int16_t>(value * (1 << band.bit));
    found |= std::uint64_t{1} << (position % 64);
  }
  segment.damaged |= position > band.last + 1;
  nonzeros |= found;
}

HWY_INLINE std::uint64_t without_lowest(std::uint64_t bits) { return bits & (bits - 1); }

/// Short runs are the rule, and take no branch.
HWY_INLINE std::uint64_t without_lowest(std::uint64_t bits, unsigned count) {
  for (; HWY_UNLIKELY(count >= 4); count -= 4)
    bits = without_lowest(without_lowest(without_lowest(without_lowest(bits))));
  const std::uint64_t odd = count % 2;
  const std::uint64_t two = count / 2;
  bits &= bits - odd;
  bits &= bits - two;
  return bits & (bits - two);
}

/// Appends the next `count` bits to `corrections`. A symbol may have been taken since the last
/// refill.
HWY_INLINE void take_corrections(BitReader& reader, std::uint64_t count,
                                 std::uint64_t& corrections) {
  constexpr std::uint64_t kAtOnce = BitReader::kReady - 17 - SymbolTable::kBits;
  for (; HWY_UNLIKELY(count > kAtOnce); count -= kAtOnce) {
    corrections = (corrections << kAtOnce) | reader.take(kAtOnce);
    reader.refill();
  }
  corrections = (corrections << count) | reader.take(count);
}

/// Each coefficient that was nonzero has a bit of `corrections`, the last one the lowest.
HWY_INLINE void correct(std::int16_t* block, std::uint64_t nonzeros, std::uint64_t corrections,
                        int bit) {
  if (corrections == 0) return;
  corrections <<= 64 - std::popcount(nonzeros);
  for (; corrections != 0; corrections <<= 1, nonzeros = without_lowest(nonzeros)) {
    std::int16_t& value = block[kPlaces[std::countr_zero(nonzeros)]];
    const int step = static_cast<int>(corrections >> 63) << bit;
    const int sign = value >> 15;
    value = static_cast<std::int16_t>(value + ((step ^ sign) - sign));
  }
}

/// A later scan of a band. A run counts zeros only, and each nonzero coefficient on its way has a
/// bit of correction. With the zeros in a mask, neither needs a walk over the block.
template <bool kKeep>
HWY_INLINE void refine_block(Segment& segment, const SymbolTable& table, const Band band,
                             std::uint64_t& nonzeros, std::int16_t* block) {
  const std::uint64_t in_band =
      (~std::uint64_t{0} << band.first) & (~std::uint64_t{0} >> (63 - band.last));
  const std::uint64_t before = nonzeros & in_band;
  std::uint64_t zeros = ~nonzeros & in_band;
  std::uint64_t found = 0;
  std::uint64_t corrections = 0;
  int position = band.first;
  while (segment.empty_blocks == 0 && position <= band.last) {
    const SymbolTable::Symbol symbol = table.next(segment.reader, segment.damaged);
    if (HWY_UNLIKELY(symbol.size == 0 && symbol.run < 15)) {
      segment.end_blocks(symbol);
      break;
    }
    zeros = without_lowest(zeros, symbol.run);
    if (HWY_UNLIKELY(zeros == 0 || symbol.size > 1)) {
      segment.damaged = true;
      return;
    }
    const int target = std::countr_zero(zeros);
    const auto sign = static_cast<int>((2 * (segment.reader.take(symbol.length) % 2)) - 1);
    if (kKeep) block[kPlaces[target]] = static_cast<std::int16_t>(sign * (symbol.size << band.bit));
    found |= std::uint64_t{symbol.size} << target;
    take_corrections(segment.reader, target - position - symbol.run, corrections);
    zeros = without_lowest(zeros);
    position = target + 1;
  }
  if (segment.empty_blocks > 0) {
    --segment.empty_blocks;
    segment.reader.refill();
    take_corrections(segment.reader, std::popcount(before >> position), corrections);
  }
  if (kKeep) correct(block, before, corrections, band.bit);
  nonzeros |= found;
}

template <bool kRefines>
HWY_NOINLINE bool decode_ac(const ProgressiveScan& scan) {
  const SymbolTable table(*scan.parts[0].code);
  BlockStore& store = *scan.parts[0].store;
  const Band band = scan.band;
  return for_each_mcu(scan, [&](Segment& segment, int y, int x) HWY_ATTR {
    if (!kRefines && segment.empty_blocks > 0) {
      --segment.empty_blocks;
      return;
    }
    std::uint64_t& nonzeros = store.nonzeros(y)[x];
    std::int16_t* block = store.block(y, x);
    if constexpr (kRefines) {
      if (block != nullptr) return refine_block<true>(segment, table, band, nonzeros, block);
      refine_block<false>(segment, table, band, nonzeros, block);
    } else {
      if (block != nullptr) return begin_block<true>(segment, table, band, nonzeros, block);
      begin_block<false>(segment, table, band, nonzeros, block);
    }
  });
}

bool decode_band(const ProgressiveScan& scan) {
  if (scan.band.first == 0) return decode_dc(scan);
  return scan.band.refines ? decode_ac<true>(scan) : decode_ac<false>(scan);
}

}  // namespace
}  // namespace feedline::media::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::jpeg {

HWY_EXPORT(decode_band);

BlockStore::BlockStore(const Rect& window, int width)
    : window_(window),
      width_(width),
      values_(Tensor::empty(DType::int16, {window.height, window.width, 64})),
      nonzeros_(width_ * (window.top + window.height)) {
  std::ranges::fill(values_.bytes(), std::byte{0});
}

bool decode_scan(const ProgressiveScan& scan) { return HWY_DYNAMIC_DISPATCH(decode_band)(scan); }

}  // namespace feedline::media::jpeg
#endif

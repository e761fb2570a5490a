#include "media/image/jpeg/entropy.h"

#include <bit>
#include <cstring>

// There are no vectors here, but each target brings its scalar instructions too, such as BMI2's.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/jpeg/entropy.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::jpeg::HWY_NAMESPACE {
namespace {

/// Where each zigzag position lies in a block. Damaged data may run up to 15 past the last.
constexpr std::array<std::uint8_t, 80> kPlaces = [] {
  std::array<std::uint8_t, 80> places{};
  std::size_t next = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int step = 0; step <= diagonal; ++step) {
      const int row = diagonal % 2 == 1 ? step : diagonal - step;
      if (row < 8 && diagonal - row < 8) places[next++] = (row * kPairRow) + diagonal - row;
    }
  }
  while (next < places.size()) places[next++] = places[63];
  return places;
}();

/// Holds the coming bits at the top of a word.
class BitReader {
 public:
  HWY_INLINE BitReader(const std::uint8_t* data, std::int64_t bit) : next_(data + (bit / 8)) {
    refill();
    drop(bit % 8);
  }

  /// Makes at least 56 bits ready, without a branch.
  HWY_INLINE void refill() {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t word = 0;
    std::memcpy(&word, next_, sizeof word);
    bits_ |= __builtin_bswap64(word) >> ready_;
    next_ += (63 - ready_) >> 3;
    ready_ |= 56;
  }

  HWY_INLINE std::uint64_t bits() const { return bits_; }
  HWY_INLINE std::uint64_t peek(unsigned count) const { return bits_ >> (-count & 63); }
  HWY_INLINE void drop(std::uint64_t count) {
    bits_ <<= count;
    ready_ -= count;
  }
  HWY_INLINE std::int64_t position(const std::uint8_t* data) const {
    return (8 * (next_ - data)) - static_cast<std::int64_t>(ready_);
  }

 private:
  const std::uint8_t* next_;
  std::uint64_t bits_ = 0;
  std::uint64_t ready_ = 0;
};

/// Returns the difference from the block before, and notes any damage.
HWY_INLINE int decode_dc(BitReader& reader, const DcTable& table, bool& damaged) {
  DcTable::Entry entry = table.entries[reader.peek(DcTable::kBits)];
  reader.refill();
  if (HWY_UNLIKELY(entry.length == 0)) {
    const CanonicalCode::Match match = table.code.match(reader.bits(), DcTable::kBits + 1);
    damaged |= match.length == 0;
    entry = {static_cast<std::uint8_t>(match.length + match.symbol),
             static_cast<std::uint8_t>(match.symbol)};
  }
  const int difference = extend(reader.peek(entry.length), entry.size);
  reader.drop(entry.length);
  return difference;
}

/// At least kBits are always ready, so a look-up need not wait for the refill that follows it.
template <bool kKeep>
HWY_INLINE void decode_ac(BitReader& reader, const AcTable& table, std::int16_t* block,
                          bool& damaged) {
  std::size_t position = 1;
  while (true) {
    const std::size_t index = reader.peek(AcTable::kBits);
    const AcTable::Entry& found = table.entries[index];
    reader.refill();
    const std::size_t length = found.length;
    const std::size_t next = position + found.advance;
    const std::size_t first = position + found.first_run();
    if (kKeep) block[kPlaces[first]] = found.first_value;  // NOLINT(bugprone-signed-char-misuse)
    if (HWY_LIKELY(next < 64)) {
      if (kKeep) block[kPlaces[next - 1]] = extend(reader.peek(length), found.last_size());
      reader.drop(length);
      position = next;
      continue;
    }

    if (HWY_LIKELY(length != 0)) {
      // If the first coefficient ends the block, the bits after it are the next block's.
      const std::size_t first_length = table.first_lengths[index];
      damaged |= (first > 63) | ((first < 63) & (next > 64) & (found.last_size() != 0));
      if (kKeep)
        block[kPlaces[63]] |= extend(reader.peek(length), found.last_size()) & -int{next == 64};
      reader.drop(length - ((length - first_length) & -std::size_t{first >= 63}));
      return;
    }

    const CanonicalCode::Match match = table.code.match(reader.bits(), AcTable::kBits + 1);
    const AcTable::Entry rare = AcTable::single(match);
    const std::size_t place = position + rare.first_run();
    damaged |= match.length == 0 || place > 63;
    if (kKeep) block[kPlaces[place]] = extend(reader.peek(rare.length), rare.last_size());
    reader.drop(rare.length);
    position += rare.advance;
    if (position >= 64) return;
  }
}

template <bool kKeep>
HWY_NOINLINE bool decode_run(const McuRun& run, EntropyState& state) {
  BitReader reader(run.data, state.bit);
  bool damaged = false;
  for (std::ptrdiff_t mcu = run.first_column; mcu < run.first_column + run.count; ++mcu) {
    for (const BlockPlan& plan : run.blocks) {
      std::int16_t& predictor = state.predictors[plan.component];
      predictor = static_cast<std::int16_t>(predictor + decode_dc(reader, *plan.dc, damaged));
      if (kKeep && plan.coefficients != nullptr) {
        std::int16_t* block = plan.coefficients + block_offset((mcu * plan.columns) + plan.column);
        block[0] = predictor;
        decode_ac<true>(reader, *plan.ac, block, damaged);
      } else {
        decode_ac<false>(reader, *plan.ac, nullptr, damaged);
      }
    }
    if (damaged || reader.position(run.data) > run.end_bit) return false;
  }
  state.bit = reader.position(run.data);
  return true;
}

bool decode(const McuRun& run, EntropyState& state) {
  return run.first_column < 0 ? decode_run<false>(run, state) : decode_run<true>(run, state);
}

}  // namespace
}  // namespace feedline::media::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::jpeg {

HWY_EXPORT(decode);

bool decode_mcus(const McuRun& run, EntropyState& state) {
  return HWY_DYNAMIC_DISPATCH(decode)(run, state);
}

}  // namespace feedline::media::jpeg
#endif

#include "media/image/jpeg/entropy.h"

#include <bit>
#include <cstring>

#include "media/image/kernels/idct.h"

// There are no vectors here, but each target brings its scalar instructions too, such as BMI2's.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/jpeg/entropy.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::jpeg::HWY_NAMESPACE {
namespace {

/// Where each zigzag position lies in a block. What falls beyond the last goes to the first place,
/// which is written afterwards, so that storing needs no test.
constexpr std::array<std::uint8_t, 256> kPlaces = [] {
  std::array<std::uint8_t, 256> places{};
  std::size_t next = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int step = 0; step <= diagonal; ++step) {
      const int row = diagonal % 2 == 1 ? step : diagonal - step;
      if (row < 8 && diagonal - row < 8)
        places[next++] = (row * kernels::kPairRow) + diagonal - row;
    }
  }
  return places;
}();

/// The results of `extend`, by a value's bits with a one before them.
constexpr std::array<std::int16_t, 2 << kLargestSize> kExtended = [] {
  std::array<std::int16_t, 2 << kLargestSize> values{};
  for (unsigned bits = 1; bits < values.size(); ++bits)
    values[bits] = extend(bits, std::bit_width(bits) - 1);
  return values;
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
  /// The value in the last `size` of the next `count` bits.
  HWY_INLINE std::int16_t peek_value(unsigned count, unsigned size) const {
    constexpr std::uint64_t kTop = std::uint64_t{1} << 63;
    return kExtended[((bits_ << ((count + ~size) & 63)) | kTop) >> (~size & 63)];
  }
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

// A refill serves two look-ups, and leaves the index of a third, which so need not wait for the
// next refill.
static_assert((2 * (AcTable::kBits + kLargestSize)) + AcTable::kBits <= 56);
static_assert(DcTable::kBits <= AcTable::kBits);

/// Returns the difference from the block before, and notes any damage.
HWY_INLINE int decode_dc(BitReader& reader, const DcTable& table, bool& damaged) {
  const DcTable::Entry& entry = table.entries[reader.peek(DcTable::kBits)];
  reader.refill();
  if (HWY_LIKELY(entry.length != 0)) {
    const int difference = reader.peek_value(entry.length, entry.size);
    reader.drop(entry.length);
    return difference;
  }
  const CanonicalCode::Match match = table.code.match(reader.bits());
  damaged |= match.length == 0;
  const int difference = extend(reader.peek(match.length + match.symbol), match.symbol);
  reader.drop(match.length + match.symbol);
  reader.refill();
  return difference;
}

/// Decodes the 63 other coefficients of a block, or walks past them.
template <bool kKeep>
class AcDecoder {
 public:
  HWY_INLINE AcDecoder(BitReader& reader, const AcTable& table, std::int16_t* block)
      : reader_(reader), table_(table), block_(block) {}

  HWY_INLINE void run(bool& damaged) {
    do {
      while (take<false>() && take<true>()) {
      }
      if (HWY_LIKELY(table_.entries[index_].length != 0)) return finish(damaged);
    } while (take_rare(damaged));
  }

 private:
  /// False at the block's end or at a rare symbol, whose bits are then left to take.
  template <bool kRefill>
  HWY_INLINE bool take() {
    index_ = reader_.peek(AcTable::kBits);
    if (kRefill) reader_.refill();
    const AcTable::Entry& entry = table_.entries[index_];
    const std::size_t length = entry.length;
    first_ = position_ + entry.first_run;
    position_ += entry.advance;
    const std::int8_t first = table_.first_values[index_];
    const std::int16_t last = reader_.peek_value(length, entry.last_size);
    if (kKeep) block_[kPlaces[first_]] = first;  // NOLINT(bugprone-signed-char-misuse)
    if (kKeep) block_[kPlaces[position_ - 1]] = last;
    if (HWY_UNLIKELY(position_ >= 64)) return false;
    reader_.drop(length);
    return true;
  }

  HWY_INLINE void finish(bool& damaged) {
    const AcTable::Entry& entry = table_.entries[index_];
    const std::size_t length = entry.length;
    const std::size_t last = position_ - 1;
    // If the first coefficient ends the block, the bits after it are the next block's.
    const std::size_t first_ends = -std::size_t{first_ >= 63};
    reader_.drop(length - ((length - table_.first_lengths[index_]) & first_ends));
    const std::size_t reach = last - ((last - first_) & first_ends);
    if (HWY_UNLIKELY(reach - 64 < 32)) damaged |= first_ > 63 || entry.last_size != 0;
  }

  /// False at the block's end.
  HWY_INLINE bool take_rare(bool& damaged) {
    reader_.refill();
    const CanonicalCode::Match match = table_.code.match(reader_.bits());
    const AcTable::Entry rare = AcTable::single(match);
    position_ = first_ + rare.advance;
    first_ += rare.first_run;
    damaged |= match.length == 0 || first_ > 63;
    if (kKeep) block_[kPlaces[first_]] = extend(reader_.peek(rare.length), rare.last_size);
    reader_.drop(rare.length);
    reader_.refill();
    return position_ < 64;
  }

  BitReader& reader_;
  const AcTable& table_;
  std::int16_t* block_;
  std::size_t position_ = 1;
  // The latest look-up, and the position of its first coefficient.
  std::size_t index_ = 0;
  std::size_t first_ = 0;
};

template <bool kKeep>
HWY_NOINLINE int decode_run(const McuRun& run, EntropyState& state) {
  BitReader reader(run.data, state.bit);
  bool damaged = false;
  const BlockPlan* plan = run.blocks;
  for (int mcu = 0; mcu < run.count; ++mcu) {
    if (!kKeep) plan = run.blocks;
    for (const BlockPlan* const end = plan + run.blocks_per_mcu; plan != end; ++plan) {
      std::int16_t& predictor = state.predictors[plan->component];
      predictor = static_cast<std::int16_t>(predictor + decode_dc(reader, *plan->dc, damaged));
      if (kKeep && plan->keeps_ac) {
        AcDecoder<true>(reader, *plan->ac, plan->coefficients).run(damaged);
      } else {
        AcDecoder<false>(reader, *plan->ac, nullptr).run(damaged);
      }
      if (kKeep) *plan->coefficients = predictor;
    }
    if (damaged || reader.position(run.data) > run.end_bit) return mcu;
  }
  state.bit = reader.position(run.data);
  return run.count;
}

int decode(const McuRun& run, EntropyState& state) {
  return run.keeps ? decode_run<true>(run, state) : decode_run<false>(run, state);
}

}  // namespace
}  // namespace feedline::media::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::jpeg {

HWY_EXPORT(decode);

int decode_mcus(const McuRun& run, EntropyState& state) {
  return HWY_DYNAMIC_DISPATCH(decode)(run, state);
}

}  // namespace feedline::media::jpeg
#endif

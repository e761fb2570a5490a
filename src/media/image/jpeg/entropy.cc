#include "media/image/jpeg/entropy.h"

#include "media/image/jpeg/bit_reader.h"

// There are no vectors here, but each target brings its scalar instructions too, such as BMI2's.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/jpeg/entropy.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::jpeg::HWY_NAMESPACE {
namespace {

// A refill serves two look-ups, and leaves the index of a third, which so need not wait for the
// next refill.
static_assert((2 * (AcTable::kBits + kLargestSize)) + AcTable::kBits <= BitReader::kReady);
static_assert(DcTable::kBits <= AcTable::kBits);

/// What a `RunDecoder` needs only between blocks.
struct Progress {
  HWY_INLINE Progress(const ScanBits& bits, const BlockRun& run)
      : block(run.blocks.data()),
        end(block + run.blocks.size()),
        state(run.state),
        end_bit(bits.end) {
    // Once its address is known elsewhere, it stays in memory and leaves the registers free.
    asm volatile("" : : "r"(this) : "memory");
  }

  /// The block's end then seems to lie beyond the data.
  void note_damage(bool is_damaged) { end_bit = is_damaged ? -1 : end_bit; }
  bool is_complete() const { return block == end; }

  const BlockPlan* block;
  const BlockPlan* end;
  EntropyState state;
  std::int64_t end_bit;
};

/// Decodes a run of blocks, one look-up at a time.
template <bool kKeep>
class RunDecoder {
 public:
  HWY_INLINE RunDecoder(const std::uint8_t* data, Progress& progress)
      : reader_(data, progress.state.bit), progress_(progress) {
    start_block(*progress.block);
  }

  /// False once the run has ended, or is found damaged. Every second step must refill.
  template <bool kRefill>
  HWY_INLINE bool step() {
    const std::size_t index = reader_.bits() >> (64 - AcTable::kBits);
    if (kRefill) reader_.refill();
    const AcTable::Entry& entry = table_->entries[index];
    const std::size_t first = position_ + entry.first_run;
    if (kKeep) store(first, entry.first_value);
    position_ += entry.advance;
    if (kKeep)
      store(position_ - 1,
            static_cast<int>(reader_.bits() >> entry.shift) + table_->offsets[index]);
    if (HWY_UNLIKELY(position_ >= 64)) return leave_block(index, first);
    reader_.drop(table_->lengths[index]);
    return true;
  }

  HWY_INLINE void finish() {
    while (step<true>() && step<false>()) {
    }
  }

 private:
  HWY_INLINE void store(std::size_t position, int value) {
    block_[table_->places[position]] = static_cast<std::int16_t>(value);
  }

  HWY_INLINE void start_block(const BlockPlan& plan) {
    std::int16_t& predictor = progress_.state.predictors[plan.component];
    predictor = static_cast<std::int16_t>(predictor + take_difference(*plan.dc));
    table_ = plan.ac;
    block_ = plan.coefficients;
    position_ = 1;
  }

  HWY_INLINE int take_difference(const DcTable& table) {
    const DcTable::Entry& entry = table.entries[reader_.bits() >> (64 - DcTable::kBits)];
    reader_.refill();
    if (HWY_LIKELY(entry.length != 0)) {
      const auto difference = static_cast<int>(reader_.bits() >> entry.shift) + entry.offset;
      reader_.drop(entry.length);
      return difference;
    }
    const CanonicalCode::Match match = match_rare(table.code);
    return take_value(match, match.symbol);
  }

  /// After a look-up that reached the block's end or met a rare symbol. Its bits are left to take.
  HWY_INLINE bool leave_block(std::size_t index, std::size_t first) {
    // A first coefficient in the last place ends the block, and the bits after it are the next
    // one's.
    const bool has_end_mark = position_ - AcTable::kEndOfBlock < 64 && first < 63;
    if (HWY_LIKELY(has_end_mark) || position_ == 64) {
      reader_.drop(table_->lengths[index]);
    } else {
      position_ -= table_->entries[index].advance;
      take_one_symbol();
      if (position_ < 64) return true;
    }
    const BlockPlan* plan = progress_.block;
    if (kKeep) *plan->first = progress_.state.predictors[plan->component];
    if (HWY_UNLIKELY(reader_.position() > progress_.end_bit)) return false;
    progress_.block = ++plan;
    if (HWY_UNLIKELY(plan == progress_.end)) {
      progress_.state.bit = reader_.position();
      return false;
    }
    start_block(*plan);
    return true;
  }

  HWY_INLINE void take_one_symbol() {
    reader_.refill();
    const CanonicalCode::Match match = match_rare(table_->code);
    const int size = match.symbol % 16;
    position_ += AcTable::advance_of(match.symbol);
    // Sixteen zeros may reach past the block, as they may in libjpeg.
    progress_.note_damage(size > 0 && position_ > 64);
    const int value = take_value(match, size);
    if (kKeep) store(position_ - 1, value);
  }

  HWY_INLINE CanonicalCode::Match match_rare(const CanonicalCode& code) {
    const CanonicalCode::Match match = code.match(reader_.bits());
    progress_.note_damage(match.length == 0);
    return match;
  }

  HWY_INLINE int take_value(CanonicalCode::Match match, int size) {
    const int value = extend(reader_.take(match.length + size), size);
    reader_.refill();
    return value;
  }

  BitReader reader_;
  const AcTable* table_ = nullptr;
  std::int16_t* block_ = nullptr;
  std::size_t position_ = 0;
  Progress& progress_;
};

template <bool kKeep>
HWY_INLINE std::size_t run_alone(const ScanBits& bits, const BlockRun& run) {
  Progress progress(bits, run);
  RunDecoder<kKeep>(bits.data, progress).finish();
  run.state = progress.state;
  return progress.block - run.blocks.data();
}

std::size_t decode_one(const ScanBits& bits, const BlockRun& run) {
  return run_alone<true>(bits, run);
}
std::size_t skip_one(const ScanBits& bits, const BlockRun& run) {
  return run_alone<false>(bits, run);
}

HWY_INLINE void take_turns(RunDecoder<true> a, RunDecoder<true> b) {
  while (true) {
    if (!a.step<true>()) return b.finish();
    if (!b.step<true>()) break;
    if (!a.step<false>()) return b.finish();
    if (!b.step<false>()) break;
  }
  a.finish();
}

bool decode_two(const ScanBits& bits, const BlockRun& first, const BlockRun& second) {
  Progress a(bits, first);
  Progress b(bits, second);
  const std::uint8_t* const data = bits.data;
  take_turns({data, a}, {data, b});
  first.state = a.state;
  second.state = b.state;
  return a.is_complete() && b.is_complete();
}

}  // namespace
}  // namespace feedline::media::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::jpeg {

HWY_EXPORT(decode_one);
HWY_EXPORT(skip_one);
HWY_EXPORT(decode_two);

std::size_t decode_blocks(const ScanBits& bits, const BlockRun& run) {
  return HWY_DYNAMIC_DISPATCH(decode_one)(bits, run);
}

std::size_t skip_blocks(const ScanBits& bits, const BlockRun& run) {
  return HWY_DYNAMIC_DISPATCH(skip_one)(bits, run);
}

bool decode_side_by_side(const ScanBits& bits, const BlockRun& first, const BlockRun& second) {
  return HWY_DYNAMIC_DISPATCH(decode_two)(bits, first, second);
}

}  // namespace feedline::media::jpeg
#endif

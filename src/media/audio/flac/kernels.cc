#include "media/audio/flac/kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/audio/flac/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::flac::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE std::uint64_t leading_zeros(std::uint64_t word) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  // Every such processor has it, but Highway's targets leave it out, and BSR is slow on AMD.
  std::uint64_t count = 0;
  asm("lzcnt %1, %0" : "=r"(count) : "r"(word) : "cc");
  return count;
#else
  return std::countl_zero(word);
#endif
}

/// Takes kGroup codes from each load, and goes back for a group that turns out not to fit in it.
template <int kGroup>
void read_codes(Bits& stream, unsigned parameter, std::int32_t* lane, std::int64_t count) {
  Bits bits = stream;
  const std::uint64_t tail = parameter + 1;
  while (count > 0) {
    for (; count >= kGroup; count -= kGroup, lane += kGroup * kLanes) {
      std::uint64_t word = bits.peek();
      std::uint64_t used = 0;
      HWY_UNROLL(4)
      for (int i = 0; i < kGroup; ++i) {
        const std::uint64_t zeros = leading_zeros(word);
        const std::uint64_t length = zeros + tail;
        // The one that ends the zeros is left in, and so counts for one of them.
        lane[i * kLanes] =
            static_cast<std::int32_t>((word >> (-length & 63)) + ((zeros - 1) << parameter));
        word <<= length & 63;
        used += length;
      }
      if (used > Bits::kPeeked) break;
      bits.position += used;
    }
    if (count == 0) break;
    const std::uint32_t high = bits.take_unary() << parameter;
    *lane = static_cast<std::int32_t>(high | bits.take(parameter));
    lane += kLanes;
    --count;
  }
  stream = bits;
}

void rice(Bits& bits, unsigned parameter, std::int32_t* lane, std::int64_t count) {
  (parameter <= 10 ? read_codes<4> : read_codes<2>)(bits, parameter, lane, count);
}

template <int kOrder>
void predict_lanes(const Predictors& predictors, std::int32_t* rows, std::int64_t count) {
  constexpr hn::CappedTag<std::int32_t, kLanes> kInts;
  for (std::size_t lane = 0; lane < kLanes; lane += hn::Lanes(kInts)) {
    const auto order = hn::LoadU(kInts, &predictors.order[lane]);
    const auto shift = hn::LoadU(kInts, &predictors.shift[lane]);
    std::int32_t* row = rows + lane;
    for (std::int32_t at = 0; at < count; ++at, row += kLanes) {
      auto sum = hn::Zero(kInts);
      HWY_UNROLL(32)
      for (int back = kOrder; back > 0; --back) {
        sum = sum + (hn::LoadU(kInts, &predictors.weights[back - 1][lane]) *
                     hn::LoadU(kInts, row - (back * kLanes)));
      }
      if (at < kOrder) sum = hn::IfThenZeroElse(hn::Lt(hn::Set(kInts, at), order), sum);
      const auto folded = hn::LoadU(kInts, row);
      const auto residual =
          hn::Xor(hn::ShiftRight<1>(folded), hn::ShiftRight<31>(hn::ShiftLeft<31>(folded)));
      // The sum may wrap, but after a shift by 15 at most, its lowest 17 bits are still right.
      hn::StoreU(hn::ShiftRight<15>(hn::ShiftLeft<15>(residual + (sum >> shift))), kInts, row);
    }
  }
}

void predict_rows(const Predictors& predictors, std::int32_t* rows, std::int64_t count) {
  const int order = std::ranges::max(predictors.order);
  (order <= 8    ? predict_lanes<8>
   : order <= 12 ? predict_lanes<12>
                 : predict_lanes<kHighestOrder>)(predictors, rows, count);
}

}  // namespace
}  // namespace feedline::media::flac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::flac {

HWY_EXPORT(rice);
HWY_EXPORT(predict_rows);

void read_rice(Bits& bits, unsigned parameter, std::int32_t* lane, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(rice)(bits, parameter, lane, count);
}

void predict(const Predictors& predictors, std::int32_t* rows, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(predict_rows)(predictors, rows, count);
}

}  // namespace feedline::media::flac
#endif

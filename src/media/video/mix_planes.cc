#include "media/video/mix_planes.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/video/mix_planes.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "media/image/kernels/shorts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

using Levels = std::array<const std::uint8_t*, 3>;

void mix_one_by_one(const Levels& levels, const PlaneMix& mix, std::ptrdiff_t count,
                    std::uint8_t* out) {
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    for (int channel = 0; channel < 3; ++channel) {
      int sum = mix.constants[channel];
      for (int plane = 0; plane < 3; ++plane) sum += mix.weights[channel][plane] * levels[plane][x];
      *out++ = std::clamp(sum >> kMixBits, 0, 255);
    }
  }
}

#if HWY_TARGET == HWY_SCALAR

void mix_row(const Levels& levels, const PlaneMix& mix, std::ptrdiff_t count, std::uint8_t* out) {
  mix_one_by_one(levels, mix, count, out);
}

#else

using namespace narrow;

/// Half of a vector's pixels, from each plane.
struct Widened {
  ShortVector first;
  ShortVector second;
  ShortVector third;
};

HWY_INLINE ShortVector weigh(const Widened& levels, const PlaneMix& mix, int channel) {
  const auto& weights = mix.weights[channel];
  const ShortVector zero = hn::Zero(kShorts);
  const auto sum = [&](ShortVector pairs, ShortVector thirds) HWY_ATTR {
    return hn::ShiftRight<kMixBits>(dot_pairs(pairs, alternating(kShorts, weights[0], weights[1])) +
                                    dot_pairs(thirds, alternating(kShorts, weights[2], 0)) +
                                    hn::Set(kInts, mix.constants[channel]));
  };
  return pack(sum(hn::InterleaveLower(kShorts, levels.first, levels.second),
                  hn::InterleaveLower(kShorts, levels.third, zero)),
              sum(hn::InterleaveUpper(kShorts, levels.first, levels.second),
                  hn::InterleaveUpper(kShorts, levels.third, zero)));
}

void mix_row(const Levels& levels, const PlaneMix& given, std::ptrdiff_t count, std::uint8_t* out) {
  if (count < kVectorBytes) return mix_one_by_one(levels, given, count, out);
  const PlaneMix mix = given;  // A copy, which the stores cannot alias.
  for (std::ptrdiff_t next = 0; next < count; next += kVectorBytes) {
    const std::ptrdiff_t x = std::min(next, count - kVectorBytes);
    const auto lower = [&](int plane) HWY_ATTR {
      return hn::BitCast(kShorts, hn::InterleaveLower(kBytes, hn::LoadU(kBytes, levels[plane] + x),
                                                      hn::Zero(kBytes)));
    };
    const auto upper = [&](int plane) HWY_ATTR {
      return hn::BitCast(kShorts, hn::InterleaveUpper(kBytes, hn::LoadU(kBytes, levels[plane] + x),
                                                      hn::Zero(kBytes)));
    };
    const Widened low = {lower(0), lower(1), lower(2)};
    const Widened high = {upper(0), upper(1), upper(2)};
    hn::StoreInterleaved3(pack(weigh(low, mix, 0), weigh(high, mix, 0)),
                          pack(weigh(low, mix, 1), weigh(high, mix, 1)),
                          pack(weigh(low, mix, 2), weigh(high, mix, 2)), kBytes, out + (3 * x));
  }
}

#endif

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(mix_row);

void mix_planes(const std::array<const std::uint8_t*, 3>& levels, const PlaneMix& mix,
                std::ptrdiff_t count, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(mix_row)(levels, mix, count, out);
}

}  // namespace feedline::media::kernels
#endif

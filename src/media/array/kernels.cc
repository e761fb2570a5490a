#include "media/array/kernels.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/array/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
constexpr hn::RebindToUnsigned<decltype(kFloats)> kWords;
constexpr hn::Rebind<std::uint8_t, decltype(kFloats)> kBytes;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }

HWY_INLINE Floats widen(hn::Vec<decltype(kBytes)> levels) {
  return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, levels));
}

HWY_INLINE auto narrow(Floats values) {
  const Floats inside = hn::IfThenElseZero(hn::Gt(values, all(0)), hn::Min(values, all(255)));
  // Adding a full half would round the float just below it up.
  return hn::DemoteTo(kBytes, hn::ConvertTo(kInts, inside + all(0.49999997F)));
}

/// Calls `work` on each whole block of elements, and then on a padded copy of the rest.
template <std::size_t kBlock, class In, class Out, class Work>
HWY_INLINE void in_blocks(std::span<const In> in, Out* out, const Work& work) {
  std::size_t at = 0;
  for (; at + kBlock <= in.size(); at += kBlock) work(&in[at], out + at);
  if (at == in.size()) return;
  std::array<In, kBlock> rest{};
  std::array<Out, kBlock> result{};
  std::ranges::copy(in.subspan(at), rest.begin());
  work(rest.data(), result.data());
  std::copy_n(result.begin(), in.size() - at, out + at);
}

void widen_all(std::span<const std::uint8_t> levels, float* out) {
  in_blocks<kLanes>(levels, out, [](const std::uint8_t* from, float* into) HWY_ATTR {
    hn::StoreU(widen(hn::LoadU(kBytes, from)), kFloats, into);
  });
}

void narrow_all(std::span<const float> values, std::uint8_t* out) {
  in_blocks<kLanes>(values, out, [](const float* from, std::uint8_t* into) HWY_ATTR {
    hn::StoreU(narrow(hn::LoadU(kFloats, from)), kBytes, into);
  });
}

void accumulate(std::span<const float> values, float weight, float* sums) {
  std::size_t at = 0;
  for (; at + kLanes <= values.size(); at += kLanes) {
    const Floats part = hn::LoadU(kFloats, &values[at]) * all(weight);
    hn::StoreU(hn::LoadU(kFloats, sums + at) + part, kFloats, sums + at);
  }
  for (; at < values.size(); ++at) sums[at] += values[at] * weight;
}

/// x = m * 2^e with m near 1, and ln m = 2 atanh((m - 1) / (m + 1)), whose series is short there.
HWY_INLINE Floats natural_logarithm(Floats x) {
  const auto root_of_half = hn::BitCast(kInts, all(std::numbers::sqrt2_v<float> / 2));
  const auto exponent = hn::ShiftRight<23>(hn::BitCast(kInts, x) - root_of_half);
  const Floats mantissa = hn::BitCast(kFloats, hn::BitCast(kInts, x) - hn::ShiftLeft<23>(exponent));
  const Floats ratio = (mantissa - all(1)) / (mantissa + all(1));
  Floats series = all(2.0F / 9);
  for (const float odd : {7.0F, 5.0F, 3.0F, 1.0F}) series = (series * ratio * ratio) + all(2 / odd);
  return (series * ratio) + (hn::ConvertTo(kFloats, exponent) * all(std::numbers::ln2_v<float>));
}

void logarithms(std::span<const float> values, float scale, float least, float factor, float* out) {
  in_blocks<kLanes>(values, out, [=](const float* from, float* into) HWY_ATTR {
    const Floats scaled = hn::LoadU(kFloats, from) * all(scale);
    const Floats x = hn::IfThenElse(hn::Lt(scaled, all(least)), all(least), scaled);
    const Floats result = hn::IfThenElse(hn::IsFinite(x), natural_logarithm(x), x);
    hn::StoreU(result * all(factor), kFloats, into);
  });
}

/// Taylor's series for cos x, or with `kOdd` for sin x / x, for angles up to a quarter turn.
template <bool kOdd>
HWY_INLINE Floats circular_series(Floats square) {
  Floats series = all(1);
  for (int power = 12 + int{kOdd}; power > 1; power -= 2)
    series = all(1) - (series * (square * all(1.0F / static_cast<float>(power * (power - 1)))));
  return series;
}

void box_muller(std::span<const std::uint32_t> bits, float mean, float deviation, float* out) {
  in_blocks<2 * kLanes>(bits, out, [=](const std::uint32_t* from, float* into) HWY_ATTR {
    auto first = hn::Zero(kWords);
    auto second = first;
    hn::LoadInterleaved2(kWords, from, first, second);
    const Floats count = hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::ShiftRight<1>(first)));
    const Floats logarithm = natural_logarithm((count + all(0.5F)) * all(0x1p-31F));
    const Floats radius = hn::Sqrt(logarithm * all(-2)) * all(deviation);
    // The angle lies in the right half of the circle, and its lowest bit mirrors it to the left.
    const Floats angle = hn::ConvertTo(kFloats, hn::BitCast(kInts, second)) *
                         all(std::numbers::pi_v<float> * 0x1p-32F);
    const Floats sign = hn::BitCast(kFloats, hn::ShiftLeft<31>(second));
    const Floats cosine = hn::Xor(circular_series<false>(angle * angle), sign);
    const Floats sine = circular_series<true>(angle * angle) * angle;
    hn::StoreInterleaved2(all(mean) + (radius * cosine), all(mean) + (radius * sine), kFloats,
                          into);
  });
}

HWY_INLINE Floats mix(const std::array<float, 4>& row, Floats a, Floats b, Floats c) {
  return (a * all(row[0])) + (b * all(row[1])) + (c * all(row[2])) + all(row[3]);
}

void mix_levels(std::span<const std::uint8_t> pixels, const ColorMatrix& matrix,
                std::uint8_t* out) {
  in_blocks<3 * kLanes>(
      pixels, out, [matrix](const std::uint8_t* from, std::uint8_t* into) HWY_ATTR {
        auto first = hn::Zero(kBytes);
        auto second = first;
        auto third = first;
        hn::LoadInterleaved3(kBytes, from, first, second, third);
        const Floats a = widen(first);
        const Floats b = widen(second);
        const Floats c = widen(third);
        hn::StoreInterleaved3(narrow(mix(matrix[0], a, b, c)), narrow(mix(matrix[1], a, b, c)),
                              narrow(mix(matrix[2], a, b, c)), kBytes, into);
      });
}

void mix_floats(std::span<const float> pixels, const ColorMatrix& matrix, float* out) {
  in_blocks<3 * kLanes>(pixels, out, [matrix](const float* from, float* into) HWY_ATTR {
    Floats a = all(0);
    Floats b = a;
    Floats c = a;
    hn::LoadInterleaved3(kFloats, from, a, b, c);
    hn::StoreInterleaved3(mix(matrix[0], a, b, c), mix(matrix[1], a, b, c), mix(matrix[2], a, b, c),
                          kFloats, into);
  });
}

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(widen_all);
HWY_EXPORT(narrow_all);
HWY_EXPORT(accumulate);
HWY_EXPORT(logarithms);
HWY_EXPORT(box_muller);
HWY_EXPORT(mix_levels);
HWY_EXPORT(mix_floats);

void levels_to_floats(std::span<const std::uint8_t> levels, float* out) {
  HWY_DYNAMIC_DISPATCH(widen_all)(levels, out);
}

void floats_to_levels(std::span<const float> values, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(narrow_all)(values, out);
}

void add_weighted(std::span<const float> values, float weight, float* sums) {
  HWY_DYNAMIC_DISPATCH(accumulate)(values, weight, sums);
}

void scaled_logarithm(std::span<const float> values, float scale, float least, float factor,
                      float* out) {
  HWY_DYNAMIC_DISPATCH(logarithms)(values, scale, least, factor, out);
}

void normal_from_bits(std::span<const std::uint32_t> bits, float mean, float deviation,
                      float* out) {
  HWY_DYNAMIC_DISPATCH(box_muller)(bits, mean, deviation, out);
}

void transform_colors(std::span<const std::uint8_t> pixels, const ColorMatrix& matrix,
                      std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(mix_levels)(pixels, matrix, out);
}

void transform_colors(std::span<const float> pixels, const ColorMatrix& matrix, float* out) {
  HWY_DYNAMIC_DISPATCH(mix_floats)(pixels, matrix, out);
}

}  // namespace feedline::media::kernels
#endif

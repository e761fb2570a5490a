// Arithmetic on 16-bit lanes that the kernels share. Highway compiles it once for each target, so
// it has that library's toggling guard. Every step stays within its own 128-bit block of a vector.

#if defined(FEEDLINE_SHORTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FEEDLINE_SHORTS_INL_H
#undef FEEDLINE_SHORTS_INL_H
#else
#define FEEDLINE_SHORTS_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The kernels' data comes in pieces of 32 bytes, so wider vectors would be half empty.
inline constexpr hn::CappedTag<std::uint8_t, 32> kBytes;
inline constexpr hn::Repartition<std::int16_t, decltype(kBytes)> kShorts;
inline constexpr hn::Repartition<std::int32_t, decltype(kBytes)> kInts;
inline constexpr std::ptrdiff_t kVectorBytes = hn::MaxLanes(kBytes);
inline constexpr std::ptrdiff_t kVectorShorts = hn::MaxLanes(kShorts);
using ByteVector = hn::Vec<decltype(kBytes)>;
using ShortVector = hn::Vec<decltype(kShorts)>;
using IntVector = hn::Vec<decltype(kInts)>;

/// `even` and `odd` in turn.
HWY_INLINE ShortVector alternating(std::int16_t even, std::int16_t odd) {
  return hn::BitCast(kShorts, hn::Set(kInts, (odd * 65536) + static_cast<std::uint16_t>(even)));
}

/// Multiplies, and adds each pair of neighbours.
HWY_INLINE IntVector dot_pairs(ShortVector a, ShortVector b) {
  IntVector rest = hn::Zero(kInts);
  const IntVector some = hn::ReorderWidenMulAccumulate(kInts, a, b, hn::Zero(kInts), rest);
  return hn::RearrangeToOddPlusEven(some, rest);
}

/// These two clamp, and undo the split that InterleaveLower and InterleaveUpper make.
HWY_INLINE ShortVector pack(IntVector lower, IntVector upper) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  return hn::ReorderDemote2To(kShorts, lower, upper);
#else
  const hn::Half<decltype(kShorts)> half;
  return hn::Combine(kShorts, hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
#endif
}

HWY_INLINE ByteVector pack(ShortVector lower, ShortVector upper) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return ByteVector{_mm256_packus_epi16(lower.raw, upper.raw)};
#else
  const hn::Half<decltype(kBytes)> half;
  return hn::Combine(kBytes, hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
#endif
}

/// The same, but with all of `first` before all of `second`, across the blocks.
HWY_INLINE ByteVector pack_in_order(ShortVector first, ShortVector second) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return ByteVector{_mm256_permute4x64_epi64(pack(first, second).raw, 0b11'01'10'00)};
#else
  return pack(first, second);
#endif
}

}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif

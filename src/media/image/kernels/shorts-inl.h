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
#include <type_traits>

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A kernel picks its vectors by `using` one of these two namespaces. Data that comes in pieces of
// 32 bytes would leave wide ones half empty.
#define FEEDLINE_VECTORS(name, most_bytes)                                  \
  namespace name {                                                          \
  inline constexpr hn::CappedTag<std::uint8_t, most_bytes> kBytes;          \
  inline constexpr hn::Repartition<std::int16_t, decltype(kBytes)> kShorts; \
  inline constexpr hn::Repartition<std::int32_t, decltype(kBytes)> kInts;   \
  inline constexpr std::ptrdiff_t kVectorBytes = hn::MaxLanes(kBytes);      \
  inline constexpr std::ptrdiff_t kVectorShorts = hn::MaxLanes(kShorts);    \
  using ByteVector = hn::Vec<decltype(kBytes)>;                             \
  using ShortVector = hn::Vec<decltype(kShorts)>;                           \
  using IntVector = hn::Vec<decltype(kInts)>;                               \
  }
FEEDLINE_VECTORS(narrow, 32)
FEEDLINE_VECTORS(wide, 64)
#undef FEEDLINE_VECTORS

/// `even` and `odd` in turn.
template <class Shorts>
HWY_INLINE auto alternating(Shorts shorts, std::int16_t even, std::int16_t odd) {
  const hn::RepartitionToWide<Shorts> ints;
  return hn::BitCast(shorts, hn::Set(ints, (odd * 65536) + static_cast<std::uint16_t>(even)));
}

/// Multiplies, and adds each pair of neighbours.
template <class Shorts>
HWY_INLINE auto dot_pairs(Shorts a, Shorts b) {
  const hn::RepartitionToWide<hn::DFromV<Shorts>> ints;
  auto rest = hn::Zero(ints);
  const auto some = hn::ReorderWidenMulAccumulate(ints, a, b, hn::Zero(ints), rest);
  return hn::RearrangeToOddPlusEven(some, rest);
}

/// Clamps ints to shorts, or shorts to bytes, and undoes the split that InterleaveLower and
/// InterleaveUpper make.
template <class Vector>
HWY_INLINE auto pack(Vector lower, Vector upper) {
  using Lane = std::conditional_t<sizeof(hn::TFromV<Vector>) == 4, std::int16_t, std::uint8_t>;
  const hn::Repartition<Lane, hn::DFromV<Vector>> tag;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  using Packed = hn::Vec<decltype(tag)>;
  if constexpr (sizeof(Lane) == 2) {
    return hn::ReorderDemote2To(tag, lower, upper);
  } else if constexpr (sizeof(Vector) == 64) {
    return Packed{_mm512_packus_epi16(lower.raw, upper.raw)};
  } else if constexpr (sizeof(Vector) == 32) {
    return Packed{_mm256_packus_epi16(lower.raw, upper.raw)};
  } else {
    return Packed{_mm_packus_epi16(lower.raw, upper.raw)};
  }
#else
  const hn::Half<decltype(tag)> half;
  return hn::Combine(tag, hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
#endif
}

/// Shorts to bytes, with all of `first` before all of `second`, across the blocks.
template <class Shorts>
HWY_INLINE auto pack_in_order(Shorts first, Shorts second) {
  auto packed = pack(first, second);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  if constexpr (sizeof(Shorts) == 64) {
    packed.raw = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed.raw);
  } else {
    packed.raw = _mm256_permute4x64_epi64(packed.raw, 0b11'01'10'00);
  }
#endif
  return packed;
}

}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif

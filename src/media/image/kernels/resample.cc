#include "media/image/kernels/resample.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/half.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/kernels/resample.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "media/image/kernels/shorts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kHalf = 1 << (kWeightBits - 1);

std::ptrdiff_t weights_per_output(const RowBlend& job) { return job.taps + (job.taps % 2); }

void blend_bytewise(const RowBlend& job) {
  for (int i = 0; i < job.outputs; ++i) {
    const std::uint8_t* rows = job.source + (job.first[i] * job.source_stride);
    for (std::ptrdiff_t x = 0; x < job.row_bytes; ++x) {
      const auto sum_with = [&](const std::int16_t* weights) {
        weights += i * weights_per_output(job);
        int sum = 0;
        for (int tap = 0; tap < job.taps; ++tap)
          sum += weights[tap] * rows[(tap * job.source_stride) + x];
        return sum;
      };
      const int fine = job.fine_weights != nullptr ? sum_with(job.fine_weights) >> kFineBits : 0;
      job.out[(i * job.out_stride) + x] =
          std::clamp((kHalf + fine + sum_with(job.weights)) >> kWeightBits, 0, 255);
    }
  }
}

template <class T>
void scale_one_by_one(const std::uint8_t* levels, const float* scale, const float* offset,
                      std::ptrdiff_t begin, std::ptrdiff_t end, T* out) {
  for (std::ptrdiff_t i = begin; i < end; ++i) {
    out[i] = T((static_cast<float>(levels[i]) * scale[i]) + offset[i]);
  }
}

#if HWY_TARGET == HWY_SCALAR

void blend(const RowBlend& job) { blend_bytewise(job); }

void flip_over(const std::uint8_t* source, std::ptrdiff_t source_stride, std::ptrdiff_t rows,
               std::ptrdiff_t columns, std::uint8_t* out, std::ptrdiff_t out_stride) {
  for (std::ptrdiff_t y = 0; y < rows; ++y) {
    for (std::ptrdiff_t x = 0; x < columns; ++x)
      out[(x * out_stride) + y] = source[(y * source_stride) + x];
  }
}

template <class T>
std::ptrdiff_t scale_vectors(const std::uint8_t* /*levels*/, const float* /*scale*/,
                             const float* /*offset*/, std::ptrdiff_t /*count*/, T* /*out*/) {
  return 0;
}

#else

using namespace narrow;

/// Interleaves two rows at a time, so that one multiply-add applies two taps.
template <class Bytes, class Ints>
HWY_INLINE void add_taps(Bytes bytes, const std::uint8_t* rows, std::ptrdiff_t stride, int taps,
                         const std::int16_t* weights, Ints& a, Ints& b, Ints& c, Ints& d) {
  const hn::Repartition<std::int16_t, Bytes> shorts;
  const auto zero = hn::Zero(bytes);
  for (int tap = 0; tap < taps; tap += 2, rows += 2 * stride) {
    std::int32_t pair = 0;
    std::memcpy(&pair, weights + tap, sizeof pair);
    const auto both = hn::BitCast(shorts, hn::Set(hn::DFromV<Ints>(), pair));
    const auto upper = hn::LoadU(bytes, rows);
    const auto lower = tap + 1 < taps ? hn::LoadU(bytes, rows + stride) : zero;
    const auto front = hn::InterleaveLower(bytes, upper, lower);
    const auto back = hn::InterleaveUpper(bytes, upper, lower);
    a = a + dot_pairs(hn::BitCast(shorts, hn::InterleaveLower(bytes, front, zero)), both);
    b = b + dot_pairs(hn::BitCast(shorts, hn::InterleaveUpper(bytes, front, zero)), both);
    c = c + dot_pairs(hn::BitCast(shorts, hn::InterleaveLower(bytes, back, zero)), both);
    d = d + dot_pairs(hn::BitCast(shorts, hn::InterleaveUpper(bytes, back, zero)), both);
  }
}

template <bool kIsFine, class Bytes>
HWY_INLINE void blend_vector(Bytes bytes, const RowBlend& job, const std::uint8_t* rows, int taps,
                             const std::int16_t* weights, std::uint8_t* out) {
  if (taps == 1) return hn::StoreU(hn::LoadU(bytes, rows), bytes, out);
  auto a = hn::Set(hn::Repartition<std::int32_t, Bytes>(), kIsFine ? kHalf << kFineBits : kHalf);
  auto b = a;
  auto c = a;
  auto d = a;
  if constexpr (kIsFine) {
    add_taps(bytes, rows, job.source_stride, taps, job.fine_weights + (weights - job.weights), a, b,
             c, d);
    a = hn::ShiftRight<kFineBits>(a);
    b = hn::ShiftRight<kFineBits>(b);
    c = hn::ShiftRight<kFineBits>(c);
    d = hn::ShiftRight<kFineBits>(d);
  }
  add_taps(bytes, rows, job.source_stride, taps, weights, a, b, c, d);
  hn::StoreU(pack(pack(hn::ShiftRight<kWeightBits>(a), hn::ShiftRight<kWeightBits>(b)),
                  pack(hn::ShiftRight<kWeightBits>(c), hn::ShiftRight<kWeightBits>(d))),
             bytes, out);
}

/// With a known number of taps the inner loop unrolls; 0 stands for any number.
template <int kTaps, bool kIsFine = false>
void blend_vectors(const RowBlend job) {
  const int taps = kTaps > 0 ? kTaps : job.taps;
  for (int i = 0; i < job.outputs; ++i) {
    const std::uint8_t* rows = job.source + (job.first[i] * job.source_stride);
    const std::int16_t* weights = job.weights + (i * weights_per_output(job));
    // The compiler cannot tell that the stores leave the weights alone, unless they are a copy.
    std::array<std::int16_t, kTaps + (kTaps % 2)> copy;
    std::copy_n(weights, copy.size(), copy.begin());
    if (kTaps > 0) weights = copy.data();
    std::uint8_t* out = job.out + (i * job.out_stride);
    std::ptrdiff_t x = 0;
    for (; x + wide::kVectorBytes <= job.row_bytes; x += wide::kVectorBytes)
      blend_vector<kIsFine>(wide::kBytes, job, rows + x, taps, weights, out + x);
    for (; x < job.row_bytes; x += kVectorBytes) {
      // The last vector overlaps the one before, so that nothing past the row is touched.
      const std::ptrdiff_t at = std::min(x, job.row_bytes - kVectorBytes);
      blend_vector<kIsFine>(kBytes, job, rows + at, taps, weights, out + at);
    }
  }
}

void blend(const RowBlend& job) {
  if (job.row_bytes < kVectorBytes) return blend_bytewise(job);
  if (job.fine_weights != nullptr) return blend_vectors<0, true>(job);
  switch (job.taps) {
    case 1: return blend_vectors<1>(job);
    case 2: return blend_vectors<2>(job);
    case 3: return blend_vectors<3>(job);
    case 4: return blend_vectors<4>(job);
    case 5: return blend_vectors<5>(job);
    default: return blend_vectors<0>(job);
  }
}

using Block = std::array<ByteVector, kBlockRows>;

/// A perfect shuffle. Four of them transpose every 16x16 square of a block.
template <std::size_t... kRow>
HWY_INLINE Block riffle(const Block& rows, std::index_sequence<kRow...> /*all*/) {
  return {(kRow % 2 == 0 ? hn::InterleaveLower(kBytes, rows[kRow / 2], rows[(kRow / 2) + 8])
                         : hn::InterleaveUpper(kBytes, rows[kRow / 2], rows[(kRow / 2) + 8]))...};
}

HWY_INLINE void store_columns(ByteVector columns, std::uint8_t* out,
                              [[maybe_unused]] std::ptrdiff_t stride) {
#if HWY_MAX_BYTES > 16
  const hn::Half<decltype(kBytes)> half;
  hn::StoreU(hn::LowerHalf(half, columns), half, out);
  hn::StoreU(hn::UpperHalf(half, columns), half, out + (16 * stride));
#else
  hn::StoreU(columns, kBytes, out);
#endif
}

template <std::size_t... kRow>
HWY_INLINE void transpose_block(const std::uint8_t* source, std::ptrdiff_t source_stride,
                                std::uint8_t* out, std::ptrdiff_t out_stride,
                                std::index_sequence<kRow...> all) {
  const Block rows = {hn::LoadU(kBytes, source + (kRow * source_stride))...};
  const Block columns = riffle(riffle(riffle(riffle(rows, all), all), all), all);
  (store_columns(columns[kRow], out + (kRow * out_stride), out_stride), ...);
}

void flip_over(const std::uint8_t* source, std::ptrdiff_t source_stride, std::ptrdiff_t rows,
               std::ptrdiff_t columns, std::uint8_t* out, std::ptrdiff_t out_stride) {
  for (std::ptrdiff_t x = 0; x < columns; x += kVectorBytes) {
    for (std::ptrdiff_t y = 0; y < rows; y += kBlockRows) {
      transpose_block(source + (y * source_stride) + x, source_stride, out + (x * out_stride) + y,
                      out_stride, std::make_index_sequence<kBlockRows>());
    }
  }
}

constexpr hn::ScalableTag<float> kFloats;
using FloatVector = hn::Vec<decltype(kFloats)>;

HWY_INLINE void store(FloatVector values, float* out) { hn::StoreU(values, kFloats, out); }

/// Highway's own conversion truncates.
HWY_INLINE void store(FloatVector values, BFloat16* out) {
  const hn::RebindToUnsigned<decltype(kFloats)> words;
  const hn::Rebind<std::uint16_t, decltype(kFloats)> halves;
  const auto bits = hn::BitCast(words, values);
  const auto bias =
      hn::Add(hn::Set(words, 0x7FFF), hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1)));
  hn::StoreU(hn::TruncateTo(halves, hn::ShiftRight<16>(hn::Add(bits, bias))), halves,
             reinterpret_cast<std::uint16_t*>(out));
}

/// Highway rounds to nearest only where the processor converts.
HWY_INLINE void store(FloatVector values, Float16* out) {
#if (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || (HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_EMU128)
  const hn::Rebind<hwy::float16_t, decltype(kFloats)> halves;
  hn::StoreU(hn::DemoteTo(halves, values), halves, reinterpret_cast<hwy::float16_t*>(out));
#else
  std::array<float, hn::MaxLanes(kFloats)> lanes;
  hn::StoreU(values, kFloats, lanes.data());
  for (const float lane : lanes) *out++ = Float16(lane);
#endif
}

/// Returns how many elements it did.
template <class T>
std::ptrdiff_t scale_vectors(const std::uint8_t* levels, const float* scale, const float* offset,
                             std::ptrdiff_t count, T* out) {
  const hn::Rebind<std::uint8_t, decltype(kFloats)> bytes;
  const hn::RebindToSigned<decltype(kFloats)> ints;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(kFloats));
  std::ptrdiff_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const FloatVector level =
        hn::ConvertTo(kFloats, hn::PromoteTo(ints, hn::LoadU(bytes, levels + i)));
    // Not fused, so that targets without that instruction round alike.
    store(hn::Add(hn::Mul(level, hn::LoadU(kFloats, scale + i)), hn::LoadU(kFloats, offset + i)),
          out + i);
  }
  return i;
}

#endif

template <class T>
void scale_as(const std::uint8_t* levels, const float* scale, const float* offset,
              std::ptrdiff_t count, void* out) {
  const std::ptrdiff_t done = scale_vectors(levels, scale, offset, count, static_cast<T*>(out));
  scale_one_by_one(levels, scale, offset, done, count, static_cast<T*>(out));
}

void scale_to(const std::uint8_t* levels, const float* scale, const float* offset,
              std::ptrdiff_t count, DType dtype, void* out) {
  if (dtype == DType::float32) return scale_as<float>(levels, scale, offset, count, out);
  if (dtype == DType::float16) return scale_as<Float16>(levels, scale, offset, count, out);
  scale_as<BFloat16>(levels, scale, offset, count, out);
}

void split_three(const std::uint8_t* pixels, std::ptrdiff_t count, std::uint8_t* planes) {
  constexpr hn::CappedTag<std::uint8_t, 32> kLevels;
  constexpr std::ptrdiff_t kLanes = hn::MaxLanes(kLevels);
  std::ptrdiff_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    std::array<hn::Vec<decltype(kLevels)>, 3> own{};
    hn::LoadInterleaved3(kLevels, pixels + (3 * i), own[0], own[1], own[2]);
    for (std::ptrdiff_t c = 0; c < 3; ++c) hn::StoreU(own[c], kLevels, planes + (c * count) + i);
  }
  for (; i < count; ++i) {
    for (std::ptrdiff_t c = 0; c < 3; ++c) planes[(c * count) + i] = pixels[(3 * i) + c];
  }
}

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(blend);
HWY_EXPORT(flip_over);
HWY_EXPORT(scale_to);
HWY_EXPORT(split_three);

void blend_rows(const RowBlend& job) { HWY_DYNAMIC_DISPATCH(blend)(job); }

void transpose(const std::uint8_t* source, std::ptrdiff_t source_stride, std::ptrdiff_t rows,
               std::ptrdiff_t columns, std::uint8_t* out, std::ptrdiff_t out_stride) {
  HWY_DYNAMIC_DISPATCH(flip_over)(source, source_stride, rows, columns, out, out_stride);
}

void split_channels(const std::uint8_t* pixels, std::ptrdiff_t count, std::uint8_t* planes) {
  HWY_DYNAMIC_DISPATCH(split_three)(pixels, count, planes);
}

void scale_levels(const std::uint8_t* levels, const float* scale, const float* offset,
                  std::ptrdiff_t count, DType dtype, void* out) {
  HWY_DYNAMIC_DISPATCH(scale_to)(levels, scale, offset, count, dtype, out);
}

}  // namespace feedline::media::kernels
#endif

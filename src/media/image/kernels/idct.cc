#include "media/image/kernels/idct.h"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/kernels/idct.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "media/image/kernels/shorts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

constexpr std::ptrdiff_t kPairRow = 16;
// The weights have 13 fractional bits, of which the first pass keeps 2. The second also divides
// by 8.
constexpr int kFirstShift = 11;
constexpr int kSecondShift = 18;

/// Row i weighs the eight inputs for output i; output 7 - i has the odd inputs' signs reversed.
/// This is libjpeg's factorisation multiplied out, which in integers changes no bit.
constexpr std::array<std::array<std::int16_t, 8>, 4> kWeights = {{
    {8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
    {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
    {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
    {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363},
}};

#if HWY_TARGET == HWY_SCALAR

constexpr std::ptrdiff_t kVectorShorts = 8;
using Block = std::array<std::array<std::int16_t, 8>, 8>;

/// Transforms the columns, and returns them as rows.
Block transform(const Block& rows, int shift) {
  Block out{};
  for (int x = 0; x < 8; ++x) {
    for (int y = 0; y < 8; ++y) {
      std::int64_t sum = 1 << (shift - 1);
      for (int i = 0; i < 8; ++i) {
        const int weight = y < 4 ? kWeights[y][i] : kWeights[7 - y][i] * (i % 2 == 0 ? 1 : -1);
        sum += std::int64_t{weight} * rows[i][x];
      }
      out[x][y] =
          static_cast<std::int16_t>(std::clamp<std::int64_t>(sum >> shift, INT16_MIN, INT16_MAX));
    }
  }
  return out;
}

void invert_blocks(std::int16_t* coefficients, const std::int16_t* steps, std::int16_t* out,
                   std::ptrdiff_t stride) {
  Block block{};
  for (int y = 0; y < 8; ++y) {
    for (int x = 0; x < 8; ++x) {
      block[y][x] = static_cast<std::int16_t>(std::exchange(coefficients[(y * kPairRow) + x], 0) *
                                              steps[(y * kPairRow) + x]);
    }
  }
  block = transform(transform(block, kFirstShift), kSecondShift);
  for (int y = 0; y < 8; ++y) {
    for (int x = 0; x < 8; ++x)
      out[(y * stride) + x] = std::clamp<std::int16_t>(block[y][x], -128, 127);
  }
}

#else

/// The rows of as many blocks as a vector has room for.
using Rows = std::array<ShortVector, 8>;
using Sums = std::array<IntVector, 8>;

HWY_INLINE IntVector weigh(ShortVector pairs, int output, int first_input, int second_input) {
  return dot_pairs(pairs,
                   alternating(kWeights[output][first_input], kWeights[output][second_input]));
}

/// Transforms four columns of each block. The arguments are the named rows, interleaved.
template <int kShift>
HWY_INLINE Sums transform_half(ShortVector rows04, ShortVector rows26, ShortVector rows13,
                               ShortVector rows57) {
  const IntVector half = hn::Set(kInts, 1 << (kShift - 1));
  const IntVector outer = weigh(rows04, 0, 0, 4) + half;
  const IntVector inner = weigh(rows04, 1, 0, 4) + half;
  const IntVector outer_swing = weigh(rows26, 0, 2, 6);
  const IntVector inner_swing = weigh(rows26, 1, 2, 6);
  const std::array even = {outer + outer_swing, inner + inner_swing, inner - inner_swing,
                           outer - outer_swing};
  Sums out;
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const IntVector odd = weigh(rows13, i, 1, 3) + weigh(rows57, i, 5, 7);
    out[i] = hn::ShiftRight<kShift>(even[i] + odd);
    out[7 - i] = hn::ShiftRight<kShift>(even[i] - odd);
  }
  return out;
}

HWY_INLINE ShortVector lower(const Rows& rows, int a, int b) {
  return hn::InterleaveLower(kShorts, rows[a], rows[b]);
}
HWY_INLINE ShortVector upper(const Rows& rows, int a, int b) {
  return hn::InterleaveUpper(kShorts, rows[a], rows[b]);
}

/// A perfect shuffle. Three of them transpose each block.
HWY_INLINE Rows riffle(const Rows& r) {
  return {lower(r, 0, 4), upper(r, 0, 4), lower(r, 1, 5), upper(r, 1, 5),
          lower(r, 2, 6), upper(r, 2, 6), lower(r, 3, 7), upper(r, 3, 7)};
}

/// Transforms the columns, and returns them as rows.
template <int kShift>
HWY_INLINE Rows transform(const Rows& r) {
  const Sums left =
      transform_half<kShift>(lower(r, 0, 4), lower(r, 2, 6), lower(r, 1, 3), lower(r, 5, 7));
  const Sums right =
      transform_half<kShift>(upper(r, 0, 4), upper(r, 2, 6), upper(r, 1, 3), upper(r, 5, 7));
  Rows out;
#pragma GCC unroll 8
  for (int y = 0; y < 8; ++y) out[y] = pack(left[y], right[y]);
  return riffle(riffle(riffle(out)));
}

HWY_INLINE void invert_blocks(std::int16_t* coefficients, const std::int16_t* steps,
                              std::int16_t* out, std::ptrdiff_t stride) {
  Rows rows;
#pragma GCC unroll 8
  for (int y = 0; y < 8; ++y) {
    rows[y] = hn::LoadU(kShorts, coefficients + (y * kPairRow)) *
              hn::LoadU(kShorts, steps + (y * kPairRow));
    hn::StoreU(hn::Zero(kShorts), kShorts, coefficients + (y * kPairRow));
  }
  rows = transform<kSecondShift>(transform<kFirstShift>(rows));
#pragma GCC unroll 8
  for (int y = 0; y < 8; ++y) {
    hn::StoreU(hn::Clamp(rows[y], hn::Set(kShorts, -128), hn::Set(kShorts, 127)), kShorts,
               out + (y * stride));
  }
}

#endif

void invert_row(std::int16_t* coefficients, const std::int16_t* steps, std::ptrdiff_t pairs,
                std::int16_t* out, std::ptrdiff_t stride) {
  for (; pairs > 0; --pairs, coefficients += 8 * kPairRow, out += kPairRow) {
    for (std::ptrdiff_t x = 0; x < kPairRow; x += kVectorShorts)
      invert_blocks(coefficients + x, steps + x, out + x, stride);
  }
}

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(invert_row);

void inverse_dct(std::int16_t* coefficients, const std::int16_t* steps, std::ptrdiff_t pairs,
                 std::int16_t* out, std::ptrdiff_t out_stride) {
  HWY_DYNAMIC_DISPATCH(invert_row)(coefficients, steps, pairs, out, out_stride);
}

}  // namespace feedline::media::kernels
#endif

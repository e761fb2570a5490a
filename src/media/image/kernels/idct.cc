#include "media/image/kernels/idct.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/kernels/idct.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "media/image/kernels/shorts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

// The weights have 13 fractional bits, and one more for each halving. The first pass keeps 2 of
// them, and the second also divides by 8.
constexpr int first_shift(unsigned side) { return 14 - std::countr_zero(side); }
constexpr int second_shift(unsigned side) { return first_shift(side) + 7; }

/// A row weighs the eight inputs for one output; its mirror image has the odd inputs' signs
/// reversed. These are libjpeg's factorisations multiplied out, which in integers changes no bit.
constexpr std::array<std::array<int, 8>, 7> kWeights = {{
    // For a side of 2.
    {32768, 29692, 0, -10426, 0, 6967, 0, -5906},
    // Of 4.
    {16384, 20995, 15137, 7373, 0, -4926, -6270, -4176},
    {16384, 8697, -15137, -17799, 0, 11893, 6270, -1730},
    // Of 8.
    {8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
    {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
    {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
    {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363},
}};

constexpr int weight(int side, int output, int input) {
  return kWeights[(side / 2) - 1 + output][input];
}

#if HWY_TARGET == HWY_SCALAR

constexpr std::ptrdiff_t kVectorShorts = 8;
using Block = std::array<std::array<std::int16_t, 8>, 8>;

/// Transforms the columns, and returns them as rows.
Block transform(const Block& rows, int side, int shift) {
  Block out{};
  for (int x = 0; x < 8; ++x) {
    for (int y = 0; y < side; ++y) {
      std::int64_t sum = 1 << (shift - 1);
      for (int i = 0; i < 8; ++i) {
        const int sign = y >= side / 2 && i % 2 == 1 ? -1 : 1;
        sum += std::int64_t{sign} * weight(side, std::min(y, side - 1 - y), i) * rows[i][x];
      }
      out[x][y] =
          static_cast<std::int16_t>(std::clamp<std::int64_t>(sum >> shift, INT16_MIN, INT16_MAX));
    }
  }
  return out;
}

template <int kSide>
void invert_blocks(std::int16_t* coefficients, const std::int16_t* steps, std::int16_t* out,
                   std::ptrdiff_t stride) {
  for (int stack = 0; stack < 8 / kSide; ++stack, coefficients += kStackSize, out += kSide) {
    Block block{};
    for (int y = 0; y < 8; ++y) {
      for (int x = 0; x < 8; ++x) {
        block[y][x] = static_cast<std::int16_t>(
            std::exchange(coefficients[(y * kGroupRow) + x], 0) * steps[(y * kGroupRow) + x]);
      }
    }
    block = transform(transform(block, kSide, first_shift(kSide)), kSide, second_shift(kSide));
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x)
        out[(y * stride) + x] = std::clamp<std::int16_t>(block[y][x], -128, 127);
    }
  }
}

#else

using namespace wide;

/// The rows of as many blocks as a vector has room for. Arrays of vectors are made with braces, as
/// their own constructor would not be compiled for the target, which NEON needs.
template <std::size_t kCount>
using Rows = std::array<ShortVector, kCount>;

/// Transforms four columns of each block. The arguments are the named rows, interleaved.
template <int kSide, int kShift>
HWY_INLINE std::array<IntVector, kSide> transform_half(ShortVector rows04, ShortVector rows26,
                                                       ShortVector rows13, ShortVector rows57) {
  const auto weigh = [](ShortVector pairs, int output, int first, int second) HWY_ATTR {
    return dot_pairs(
        pairs, alternating(kShorts, weight(kSide, output, first), weight(kSide, output, second)));
  };
  const IntVector half = hn::Set(kInts, 1 << (kShift - 1));
  std::array<IntVector, kSide / 2> even{};
  if constexpr (kSide == 2) {
    // This weight fits a lane only as a negative number.
    even[0] = half - dot_pairs(rows04, alternating(kShorts, -weight(kSide, 0, 0), 0));
  }
#pragma GCC unroll 2
  for (int i = 0; i < kSide / 4; ++i) {
    const IntVector middle = weigh(rows04, i, 0, 4) + half;
    const IntVector swing = weigh(rows26, i, 2, 6);
    even[i] = middle + swing;
    even[(kSide / 2) - 1 - i] = middle - swing;
  }
  std::array<IntVector, kSide> out{};
#pragma GCC unroll 4
  for (int i = 0; i < kSide / 2; ++i) {
    const IntVector odd = weigh(rows13, i, 1, 3) + weigh(rows57, i, 5, 7);
    out[i] = hn::ShiftRight<kShift>(even[i] + odd);
    out[kSide - 1 - i] = hn::ShiftRight<kShift>(even[i] - odd);
  }
  return out;
}

HWY_INLINE ShortVector lower(ShortVector a, ShortVector b) {
  return hn::InterleaveLower(kShorts, a, b);
}
HWY_INLINE ShortVector upper(ShortVector a, ShortVector b) {
  return hn::InterleaveUpper(kShorts, a, b);
}

/// Transforms the columns.
template <int kSide, int kShift>
HWY_INLINE Rows<kSide> transform(const Rows<8>& r) {
  const auto left = transform_half<kSide, kShift>(lower(r[0], r[4]), lower(r[2], r[6]),
                                                  lower(r[1], r[3]), lower(r[5], r[7]));
  const auto right = transform_half<kSide, kShift>(upper(r[0], r[4]), upper(r[2], r[6]),
                                                   upper(r[1], r[3]), upper(r[5], r[7]));
  Rows<kSide> out{};
#pragma GCC unroll 8
  for (int y = 0; y < kSide; ++y) out[y] = pack(left[y], right[y]);
  return out;
}

/// Deals the elements of `rows` out in turn, by one perfect shuffle for each halving of their
/// count. With eight rows, that transposes each block.
template <std::size_t kCount, std::size_t kLeft = kCount>
HWY_INLINE Rows<kCount> riffle(const Rows<kCount>& rows) {
  Rows<kCount> out{};
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kCount / 2; ++i) {
    out[2 * i] = lower(rows[i], rows[i + (kCount / 2)]);
    out[(2 * i) + 1] = upper(rows[i], rows[i + (kCount / 2)]);
  }
  if constexpr (kLeft > 2) return riffle<kCount, kLeft / 2>(out);
  return out;
}

HWY_INLINE Rows<8> take_rows(std::int16_t* coefficients, const std::int16_t* steps) {
  Rows<8> rows{};
#pragma GCC unroll 8
  for (int y = 0; y < 8; ++y) {
    rows[y] = hn::LoadU(kShorts, coefficients + (y * kGroupRow)) *
              hn::LoadU(kShorts, steps + (y * kGroupRow));
    hn::StoreU(hn::Zero(kShorts), kShorts, coefficients + (y * kGroupRow));
  }
  return rows;
}

/// The first pass leaves a group with eight rows between its stacks, so one second pass serves all.
template <int kSide>
HWY_INLINE void invert_blocks(std::int16_t* coefficients, const std::int16_t* steps,
                              std::int16_t* out, std::ptrdiff_t stride) {
  constexpr int kStacks = 8 / kSide;
  Rows<8> halfway{};
#pragma GCC unroll 4
  for (int stack = 0; stack < kStacks; ++stack) {
    const Rows<kSide> rows =
        transform<kSide, first_shift(kSide)>(take_rows(coefficients + (stack * kStackSize), steps));
#pragma GCC unroll 8
    for (int y = 0; y < kSide; ++y) halfway[(y * kStacks) + stack] = rows[y];
  }
  const Rows<kSide> levels = riffle(transform<kSide, second_shift(kSide)>(riffle(halfway)));
#pragma GCC unroll 8
  for (int y = 0; y < kSide; ++y) {
    hn::StoreU(hn::Clamp(levels[y], hn::Set(kShorts, -128), hn::Set(kShorts, 127)), kShorts,
               out + (y * stride));
  }
}

#endif

template <int kSide>
void invert_groups(const BlockRow row) {
  for (std::ptrdiff_t x = 0; x < row.width; x += kVectorShorts) {
    const std::ptrdiff_t within = x % kGroupRow;
    invert_blocks<kSide>(row.coefficients + (x / kGroupRow * group_size(kSide)) + within,
                         row.steps + within, row.out + x, row.out_stride);
  }
}

void take_means(const BlockRow row) {
  const int step = row.steps[0];
  for (std::ptrdiff_t x = 0; x < row.width; ++x)
    row.out[x] = std::clamp(((std::exchange(row.coefficients[x], 0) * step) + 4) >> 3, -128, 127);
}

void invert_row(const BlockRow& row) {
  switch (row.side) {
    case 8: return invert_groups<8>(row);
    case 4: return invert_groups<4>(row);
    case 2: return invert_groups<2>(row);
    default: return take_means(row);
  }
}

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(invert_row);

void inverse_dct(const BlockRow& row) { HWY_DYNAMIC_DISPATCH(invert_row)(row); }

}  // namespace feedline::media::kernels
#endif

#include "media/image/kernels/ycc.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/kernels/ycc.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "media/image/kernels/shorts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

// JFIF's factors in 16 fractional bits, each less the nearest whole number that makes it fit a
// lane.
constexpr int kRedFromRed = 26345;      // 1.402 - 1
constexpr int kGreenFromBlue = -22554;  // -0.34414
constexpr int kGreenFromRed = 18734;    // -0.71414 + 1
constexpr int kBlueFromBlue = 50594;    // 1.772 - 1
constexpr int kHalf = 1 << 15;

/// In sixteenths. They differ between neighbours, so that rounding leans no way overall.
struct Rounding {
  explicit Rounding(bool doubles_rows) : left(doubles_rows ? 8 : 4), right(doubles_rows ? 7 : 8) {}

  std::int16_t left;
  std::int16_t right;
};

#if HWY_TARGET == HWY_SCALAR

void upsample(const std::int16_t* near, const std::int16_t* far, std::ptrdiff_t count,
              std::int16_t* out) {
  const Rounding rounding(far != nullptr);
  const auto column = [&](std::ptrdiff_t x) {
    return (3 * near[x]) + (far != nullptr ? far : near)[x];
  };
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    *out++ = static_cast<std::int16_t>(((3 * column(x)) + column(x - 1) + rounding.left) >> 4);
    *out++ = static_cast<std::int16_t>(((3 * column(x)) + column(x + 1) + rounding.right) >> 4);
  }
}

void convert(const std::int16_t* luma, const std::int16_t* blue, const std::int16_t* red,
             std::ptrdiff_t count, std::uint8_t* out) {
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    const auto put = [&](int whole, int fraction) {
      *out++ = std::clamp(luma[x] + 128 + whole + ((fraction + kHalf) >> 16), 0, 255);
    };
    put(red[x], kRedFromRed * red[x]);
    put(-red[x], (kGreenFromBlue * blue[x]) + (kGreenFromRed * red[x]));
    put(blue[x], kBlueFromBlue * blue[x]);
  }
}

#else

using namespace wide;

HWY_INLINE ShortVector thrice(ShortVector levels) { return levels + levels + levels; }

HWY_INLINE ShortVector column(const std::int16_t* near, const std::int16_t* far) {
  return thrice(hn::LoadU(kShorts, near)) + hn::LoadU(kShorts, far);
}

void upsample(const std::int16_t* near, const std::int16_t* far, std::ptrdiff_t count,
              std::int16_t* out) {
  const Rounding rounding(far != nullptr);
  if (far == nullptr) far = near;
  const hn::RebindToUnsigned<decltype(kShorts)> lanes;
  for (std::ptrdiff_t x = 0; x < count; x += kVectorShorts) {
    const ShortVector middle = thrice(column(near + x, far + x));
    const ShortVector left =
        middle + column(near + x - 1, far + x - 1) + hn::Set(kShorts, rounding.left);
    const ShortVector right =
        middle + column(near + x + 1, far + x + 1) + hn::Set(kShorts, rounding.right);
    hn::StoreInterleaved2(hn::BitCast(lanes, hn::ShiftRight<4>(left)),
                          hn::BitCast(lanes, hn::ShiftRight<4>(right)), lanes,
                          reinterpret_cast<std::uint16_t*>(out + (2 * x)));
  }
}

struct Rgb {
  ShortVector red;
  ShortVector green;
  ShortVector blue;
};

HWY_INLINE IntVector green_fraction(ShortVector blue_and_red) {
  return hn::ShiftRight<16>(
      dot_pairs(blue_and_red, alternating(kShorts, kGreenFromBlue, kGreenFromRed)) +
      hn::Set(kInts, kHalf));
}

HWY_INLINE Rgb to_rgb(const std::int16_t* lumas, const std::int16_t* blues,
                      const std::int16_t* reds) {
  const ShortVector luma = hn::LoadU(kShorts, lumas) + hn::Set(kShorts, 128);
  const ShortVector blue = hn::LoadU(kShorts, blues);
  const ShortVector red = hn::LoadU(kShorts, reds);
  const ShortVector green = pack(green_fraction(hn::InterleaveLower(kShorts, blue, red)),
                                 green_fraction(hn::InterleaveUpper(kShorts, blue, red)));
  // With one bit less, these two factors still round alike for all 256 levels.
  return {luma + red + hn::MulFixedPoint15(red, hn::Set(kShorts, kRedFromRed / 2)),
          luma - red + green,
          luma + blue + hn::MulFixedPoint15(blue, hn::Set(kShorts, kBlueFromBlue / 2))};
}

HWY_INLINE void convert_vector(const std::int16_t* luma, const std::int16_t* blue,
                               const std::int16_t* red, std::uint8_t* out) {
  const Rgb first = to_rgb(luma, blue, red);
  const Rgb second = to_rgb(luma + kVectorShorts, blue + kVectorShorts, red + kVectorShorts);
  hn::StoreInterleaved3(pack_in_order(first.red, second.red),
                        pack_in_order(first.green, second.green),
                        pack_in_order(first.blue, second.blue), kBytes, out);
}

void convert(const std::int16_t* luma, const std::int16_t* blue, const std::int16_t* red,
             std::ptrdiff_t count, std::uint8_t* out) {
  if (count < kVectorBytes) {
    std::array<std::uint8_t, 3 * kVectorBytes> pixels;
    convert_vector(luma, blue, red, pixels.data());
    std::copy_n(pixels.begin(), 3 * count, out);
    return;
  }
  for (std::ptrdiff_t next = 0; next < count; next += kVectorBytes) {
    const std::ptrdiff_t x = std::min(next, count - kVectorBytes);
    convert_vector(luma + x, blue + x, red + x, out + (3 * x));
  }
}

#endif

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(upsample);
HWY_EXPORT(convert);

void upsample_chroma(const std::int16_t* near, const std::int16_t* far, std::ptrdiff_t count,
                     std::int16_t* out) {
  HWY_DYNAMIC_DISPATCH(upsample)(near, far, count, out);
}

void ycc_to_rgb(const std::int16_t* luma, const std::int16_t* blue, const std::int16_t* red,
                std::ptrdiff_t count, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(convert)(luma, blue, red, count, out);
}

}  // namespace feedline::media::kernels
#endif

#include "media/image/kernels/warp.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/kernels/warp.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A pixel is a word. Its channels are blended as 16-bit numbers with this many fractional bits.
constexpr int kFraction = 7;
constexpr int kPiece = 256;

constexpr hn::CappedTag<float, kWarpSlack / 4> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
using Floats = hn::Vec<decltype(kFloats)>;
using Ints = hn::Vec<decltype(kInts)>;

/// A coordinate in the image as one in its border. What is no number goes to the start.
template <class Tag, class Vector = hn::Vec<Tag>>
HWY_INLINE Vector inside(Tag tag, Vector coordinate, int extent) {
  using T = hn::TFromD<Tag>;
  const Vector moved =
      hn::IfThenElseZero(hn::Gt(coordinate, hn::Set(tag, T{-1})), coordinate + hn::Set(tag, T{1}));
  return hn::Min(moved, hn::Set(tag, static_cast<T>(extent + 1)));
}

HWY_INLINE Ints pixels_at(const std::uint8_t* data, Ints offsets) {
  return hn::GatherOffset(kInts, reinterpret_cast<const std::int32_t*>(data), offsets);
}

/// In doubles, so that ties fall as they do for the masks and the points that follow an image.
HWY_INLINE void pick_nearest(const BorderedImage& source, const WarpLine& line, int begin,
                             int count, std::int32_t* words) {
  const hn::CappedTag<double, kWarpSlack / 8> doubles;
  const hn::Rebind<std::int32_t, decltype(doubles)> ints;
  const auto along = [&](auto centres, int axis, int extent) HWY_ATTR {
    const auto at =
        (centres * hn::Set(doubles, line.step[axis])) + hn::Set(doubles, line.shift[axis]);
    return inside(doubles, hn::Floor(at + hn::Set(doubles, line.origin[axis])), extent);
  };
  auto centres = hn::Iota(doubles, 0) + hn::Set(doubles, begin + 0.5);
  for (int i = 0; i < count + static_cast<int>(hn::MaxLanes(kInts)); i += hn::MaxLanes(doubles)) {
    const auto offsets = (along(centres, 1, source.height) * hn::Set(doubles, source.stride)) +
                         (along(centres, 0, source.width) * hn::Set(doubles, source.channels));
    hn::StoreU(hn::DemoteTo(ints, offsets), ints, words + i);
    centres = centres + hn::Set(doubles, hn::MaxLanes(doubles));
  }
  for (int i = 0; i < count; i += hn::MaxLanes(kInts))
    hn::StoreU(pixels_at(source.data, hn::LoadU(kInts, words + i)), kInts, words + i);
}

/// Two channels at once, each in half of a word. `share` has 15 fractional bits, in both halves.
HWY_INLINE Ints between(Ints a, Ints b, Ints share) {
#if HWY_TARGET == HWY_SCALAR
  const auto half = [&](int shift) {
    const int from = (a.raw >> shift) & 0xFFFF;
    const int change = ((b.raw >> shift) & 0xFFFF) - from;
    return (from + (((change * (share.raw & 0xFFFF)) + 0x4000) >> 15)) << shift;
  };
  return hn::Set(kInts, half(0) | half(16));
#else
  const hn::RepartitionToNarrow<decltype(kInts)> shorts;
  const auto from = hn::BitCast(shorts, a);
  return hn::BitCast(
      kInts, from + hn::MulFixedPoint15(hn::BitCast(shorts, b) - from, hn::BitCast(shorts, share)));
#endif
}

HWY_INLINE Ints share_of(Ints coordinate) {
  const Ints share = coordinate & hn::Set(kInts, 0x7FFF);
  return share | hn::ShiftLeft<16>(share);
}

HWY_INLINE void blend_four(const BorderedImage& source, const WarpLine& line, int begin, int count,
                           std::int32_t* words) {
  const auto start = [&](int axis) HWY_ATTR {
    const double centre = (line.step[axis] * (begin + 0.5)) + line.shift[axis] + line.origin[axis];
    return hn::Set(kFloats, static_cast<float>(centre - 0.5));
  };
  const Floats x0 = start(0);
  const Floats y0 = start(1);
  const Floats across = hn::Set(kFloats, static_cast<float>(line.step[0]));
  const Floats down = hn::Set(kFloats, static_cast<float>(line.step[1]));
  const Ints levels = hn::Set(kInts, 0x00FF00FF << kFraction);
  Floats steps = hn::Iota(kFloats, 0);
  for (int i = 0; i < count; i += hn::MaxLanes(kInts)) {
    const Ints x = hn::ConvertTo(
        kInts, inside(kFloats, x0 + (steps * across), source.width) * hn::Set(kFloats, 0x1p15F));
    const Ints y = hn::ConvertTo(
        kInts, inside(kFloats, y0 + (steps * down), source.height) * hn::Set(kFloats, 0x1p15F));
    steps = steps + hn::Set(kFloats, hn::MaxLanes(kFloats));
    const Ints offsets = hn::Mul(hn::ShiftRight<15>(y), hn::Set(kInts, source.stride)) +
                         hn::Mul(hn::ShiftRight<15>(x), hn::Set(kInts, source.channels));
    const Ints a = pixels_at(source.data, offsets);
    const Ints b = pixels_at(source.data + source.channels, offsets);
    const Ints c = pixels_at(source.data + source.stride, offsets);
    const Ints d = pixels_at(source.data + source.stride + source.channels, offsets);
    const auto blended = [&](const auto& aligned) HWY_ATTR {
      const Ints top = between(aligned(a) & levels, aligned(b) & levels, share_of(x));
      const Ints bottom = between(aligned(c) & levels, aligned(d) & levels, share_of(x));
      return (between(top, bottom, share_of(y)) + hn::Set(kInts, 0x00010001 << (kFraction - 1))) &
             levels;
    };
    const Ints even =
        blended([](Ints pixels) HWY_ATTR { return hn::ShiftLeft<kFraction>(pixels); });
    const Ints odd =
        blended([](Ints pixels) HWY_ATTR { return hn::ShiftRight<8 - kFraction>(pixels); });
    hn::StoreU(hn::ShiftRight<kFraction>(even) | hn::ShiftLeft<8 - kFraction>(odd), kInts,
               words + i);
  }
}

/// Keeps the first `channels` bytes of each word.
HWY_INLINE void close_up(const std::int32_t* words, std::ptrdiff_t count, std::ptrdiff_t channels,
                         std::uint8_t* out) {
#if HWY_TARGET == HWY_SCALAR
  for (std::ptrdiff_t i = 0; i < count; ++i) std::memcpy(out + (i * channels), words + i, 4);
#else
  constexpr std::array<std::array<std::uint8_t, 16>, 4> kKept = {
      {{0, 4, 8, 12},
       {0, 1, 4, 5, 8, 9, 12, 13},
       {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14},
       {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}}};
  const hn::Full128<std::uint8_t> bytes;
  const auto kept = hn::LoadU(bytes, kKept[channels - 1].data());
  for (std::ptrdiff_t i = 0; i < count; i += 4) {
    const auto four = hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(words + i));
    hn::StoreU(hn::TableLookupBytes(four, kept), bytes, out + (i * channels));
  }
#endif
}

void sample_line(const BorderedImage source, const WarpLine line, std::uint8_t* out) {
  std::array<std::int32_t, kPiece + kWarpSlack> words;
  for (int begin = 0; begin < line.count; begin += kPiece) {
    const int count = std::min(kPiece, line.count - begin);
    if (line.is_bilinear) {
      blend_four(source, line, begin, count, words.data());
    } else {
      pick_nearest(source, line, begin, count, words.data());
    }
    close_up(words.data(), count, source.channels, out + (std::ptrdiff_t{begin} * source.channels));
  }
}

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(sample_line);

void warp_line(const BorderedImage& source, const WarpLine& line, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(sample_line)(source, line, out);
}

}  // namespace feedline::media::kernels
#endif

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
  const auto undivided = [&](auto centres, int axis) HWY_ATTR {
    return (centres * hn::Set(doubles, line.step[axis])) + hn::Set(doubles, line.shift[axis]) +
           hn::Set(doubles, line.origin[axis]);
  };
  const auto along = [&](auto centres, int axis, int extent) HWY_ATTR {
    const auto at = undivided(centres, axis);
    return inside(doubles, hn::Floor(line.has_depth ? at / undivided(centres, 2) : at), extent);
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

/// The points of a piece of a line, with pixels' centres at whole numbers.
class Points {
 public:
  HWY_INLINE Points(const WarpLine& line, int begin) : has_depth_(line.has_depth) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double centre =
          (line.step[axis] * (begin + 0.5)) + line.shift[axis] + line.origin[axis];
      start_[axis] = static_cast<float>(has_depth_ ? centre : centre - 0.5);
      step_[axis] = static_cast<float>(line.step[axis]);
    }
  }

  HWY_INLINE Floats along(int axis, Floats steps) const {
    const Floats at = undivided(axis, steps);
    return has_depth_ ? (at / undivided(2, steps)) - hn::Set(kFloats, 0.5F) : at;
  }

 private:
  HWY_INLINE Floats undivided(int axis, Floats steps) const {
    return hn::Set(kFloats, start_[axis]) + (steps * hn::Set(kFloats, step_[axis]));
  }

  bool has_depth_;
  std::array<float, 3> start_{};
  std::array<float, 3> step_{};
};

HWY_INLINE void blend_four(const BorderedImage& source, const WarpLine& line, int begin, int count,
                           std::int32_t* words) {
  const Points points(line, begin);
  const Ints levels = hn::Set(kInts, 0x00FF00FF << kFraction);
  const Floats one = hn::Set(kFloats, 0x1p15F);
  Floats steps = hn::Iota(kFloats, 0);
  for (int i = 0; i < count; i += hn::MaxLanes(kInts)) {
    const Ints x =
        hn::ConvertTo(kInts, inside(kFloats, points.along(0, steps), source.width) * one);
    const Ints y =
        hn::ConvertTo(kInts, inside(kFloats, points.along(1, steps), source.height) * one);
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

/// For each point of a piece: the first of its four neighbours along one axis, and their weights.
struct CubicTaps {
  HWY_INLINE CubicTaps(const Points& points, int axis, int extent, float sharpness, int count) {
    const Floats one = hn::Set(kFloats, 1);
    const Floats a = hn::Set(kFloats, sharpness);
    const auto near = [&](Floats x) HWY_ATTR {
      return ((((a + one + one) * x) - (a + hn::Set(kFloats, 3))) * x * x) + one;
    };
    Floats steps = hn::Iota(kFloats, 0);
    for (int i = 0; i < count; i += hn::MaxLanes(kFloats)) {
      const Floats at = inside(kFloats, points.along(axis, steps) + one, extent + 2);
      steps = steps + hn::Set(kFloats, hn::MaxLanes(kFloats));
      const Ints whole = hn::ConvertTo(kInts, at);
      const Floats past = at - hn::ConvertTo(kFloats, whole);
      const Floats rest = one - past;
      hn::StoreU(whole, kInts, &first[i]);
      hn::StoreU(a * past * rest * rest, kFloats, &weights[0][i]);
      hn::StoreU(near(past), kFloats, &weights[1][i]);
      hn::StoreU(near(rest), kFloats, &weights[2][i]);
      hn::StoreU(a * past * past * rest, kFloats, &weights[3][i]);
    }
  }

  std::array<std::int32_t, kPiece> first;
  std::array<std::array<float, kPiece>, 4> weights;
};

/// Four neighbours in a row lie within 16 bytes, so no gather is needed: it blends four such
/// stretches, and then the four pixels in the result.
HWY_INLINE void blend_sixteen(const BorderedImage& source, const WarpLine& line, int begin,
                              int count, std::int32_t* words) {
  constexpr std::ptrdiff_t kStretch = 16;
  const Points points(line, begin);
  const CubicTaps across(points, 0, source.width, line.sharpness, count);
  const CubicTaps down(points, 1, source.height, line.sharpness, count);
  const std::ptrdiff_t stride = source.stride;
  const std::ptrdiff_t channels = source.channels;
  std::array<float, kPiece * kStretch> stretches;
  for (int i = 0; i < count; ++i) {
    const std::uint8_t* corner =
        source.data + (down.first[i] * stride) + (across.first[i] * channels);
    for (std::ptrdiff_t at = 0; at < kStretch; at += hn::MaxLanes(kFloats)) {
      const auto row = [&](std::ptrdiff_t y) HWY_ATTR {
        const auto bytes =
            hn::LoadU(hn::Rebind<std::uint8_t, decltype(kInts)>(), corner + (y * stride) + at);
        return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, bytes)) *
               hn::Set(kFloats, down.weights[y][i]);
      };
      hn::StoreU((row(0) + row(1)) + (row(2) + row(3)), kFloats, &stretches[(i * kStretch) + at]);
    }
  }
  const hn::CappedTag<float, 4> pixel;
  const hn::RebindToSigned<decltype(pixel)> levels;
  const hn::Rebind<std::uint8_t, decltype(pixel)> bytes;
  for (int i = 0; i < count; ++i) {
    for (std::ptrdiff_t at = 0; at < 4; at += hn::MaxLanes(pixel)) {
      const auto column = [&](std::ptrdiff_t x) HWY_ATTR {
        return hn::LoadU(pixel, &stretches[(i * kStretch) + (x * channels) + at]) *
               hn::Set(pixel, across.weights[x][i]);
      };
      const auto sum = (column(0) + column(1)) + (column(2) + column(3)) + hn::Set(pixel, 0.5F);
      hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(levels, sum)), bytes,
                 reinterpret_cast<std::uint8_t*>(words + i) + at);
    }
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
    if (line.taps == 4) {
      blend_sixteen(source, line, begin, count, words.data());
    } else if (line.taps == 2) {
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

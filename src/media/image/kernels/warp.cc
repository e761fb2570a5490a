#include "media/image/kernels/warp.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/kernels/warp.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "media/image/kernels/shorts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A pixel is a word. Its channels are blended as 16-bit numbers with this many fractional bits.
constexpr int kFraction = 7;
// A cubic's weights have so many fractional bits, and its sums along a row keep so many.
constexpr int kCubicBits = 14;
constexpr int kKeptBits = 6;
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
    const auto fixed = [](Floats weight) HWY_ATTR {
      return hn::NearestInt(weight * hn::Set(kFloats, 1 << kCubicBits));
    };
    const auto paired = [](Ints low, Ints high) HWY_ATTR {
      return (low & hn::Set(kInts, 0xFFFF)) | hn::ShiftLeft<16>(high);
    };
    Floats steps = hn::Iota(kFloats, 0);
    for (int i = 0; i < count; i += hn::MaxLanes(kFloats)) {
      const Floats at = inside(kFloats, points.along(axis, steps) + one, extent + 2);
      steps = steps + hn::Set(kFloats, hn::MaxLanes(kFloats));
      const Ints whole = hn::ConvertTo(kInts, at);
      const Floats past = at - hn::ConvertTo(kFloats, whole);
      const Floats rest = one - past;
      const Ints before = fixed(a * past * rest * rest);
      const Ints near =
          fixed(((((a + one + one) * past) - (a + hn::Set(kFloats, 3))) * past * past) + one);
      const Ints beyond = fixed(a * past * past * rest);
      const Ints next = hn::Set(kInts, 1 << kCubicBits) - before - near - beyond;
      hn::StoreU(whole, kInts, &first[i]);
      hn::StoreU(paired(before, near), kInts, &weights[0][i]);
      hn::StoreU(paired(next, beyond), kInts, &weights[1][i]);
    }
  }

  std::array<std::int32_t, kPiece> first;
  /// Two in each word.
  std::array<std::array<std::int32_t, kPiece>, 2> weights;
};

#if HWY_TARGET == HWY_SCALAR

class CubicBlend {
 public:
  explicit CubicBlend(const BorderedImage& source) : source_(source) {}

  std::int32_t operator()(const std::uint8_t* corner, const CubicTaps& down,
                          const CubicTaps& across, int i) const {
    const auto weight = [i](const CubicTaps& taps, int tap) {
      return static_cast<std::int16_t>(taps.weights[tap / 2][i] >> (16 * (tap % 2)));
    };
    std::uint32_t word = 0;
    for (int channel = 0; channel < source_.channels; ++channel) {
      int sum = 1 << (kCubicBits + kKeptBits - 1);
      for (int y = 0; y < 4; ++y) {
        int row = 0;
        for (int x = 0; x < 4; ++x)
          row +=
              weight(across, x) * corner[(y * source_.stride) + (x * source_.channels) + channel];
        sum += weight(down, y) * (row >> (kCubicBits - kKeptBits));
      }
      word |= std::clamp(sum >> (kCubicBits + kKeptBits), 0, 255) * (1U << (8 * channel));
    }
    return static_cast<std::int32_t>(word);
  }

 private:
  BorderedImage source_;
};

#else

/// Blends the sixteen pixels around a point. Those of a row lie within 16 bytes, so it needs no
/// gather. A vector has a sum for each channel.
class CubicBlend {
 public:
  HWY_INLINE explicit CubicBlend(const BorderedImage& source)
      : stride_(source.stride),
        left_(pairs_from(0, source.channels)),
        right_(pairs_from(2, source.channels)) {}

  HWY_INLINE std::int32_t operator()(const std::uint8_t* corner, const CubicTaps& down,
                                     const CubicTaps& across, int i) const {
    const auto dot = [i](auto pairs, const CubicTaps& taps, int half) HWY_ATTR {
      return dot_pairs(hn::BitCast(kShorts, pairs),
                       hn::BitCast(kShorts, hn::Set(kSums, taps.weights[half][i])));
    };
    const auto row = [&](std::ptrdiff_t y) HWY_ATTR {
      const auto bytes = hn::LoadU(kBytes, corner + (y * stride_));
      return hn::ShiftRight<kCubicBits - kKeptBits>(
          dot(hn::TableLookupBytesOr0(bytes, left_), across, 0) +
          dot(hn::TableLookupBytesOr0(bytes, right_), across, 1));
    };
    const auto even = pack(row(0), row(2));
    const auto odd = pack(row(1), row(3));
    const auto sum = dot(hn::InterleaveLower(kShorts, even, odd), down, 0) +
                     dot(hn::InterleaveUpper(kShorts, even, odd), down, 1) +
                     hn::Set(kSums, 1 << (kCubicBits + kKeptBits - 1));
    const auto levels = hn::ShiftRight<kCubicBits + kKeptBits>(sum);
    const auto shorts = pack(levels, levels);
    return hn::GetLane(hn::BitCast(kSums, pack(shorts, shorts)));
  }

 private:
  static constexpr hn::Full128<std::uint8_t> kBytes{};
  static constexpr hn::Full128<std::int16_t> kShorts{};
  static constexpr hn::Full128<std::int32_t> kSums{};

  /// The shuffle that gives each channel of a pixel and of the next one, as shorts.
  static HWY_INLINE hn::Vec128<std::uint8_t> pairs_from(int pixel, int channels) {
    std::array<std::uint8_t, 16> places{};
    for (int i = 0; i < 16; ++i)
      places[i] = i % 2 == 1 ? 0x80 : ((pixel + (i / 2 % 2)) * channels) + (i / 4);
    return hn::LoadU(kBytes, places.data());
  }

  std::ptrdiff_t stride_;
  hn::Vec128<std::uint8_t> left_;
  hn::Vec128<std::uint8_t> right_;
};

#endif

HWY_INLINE void blend_sixteen(const BorderedImage& source, const WarpLine& line, int begin,
                              int count, std::int32_t* words) {
  const Points points(line, begin);
  const CubicTaps across(points, 0, source.width, line.sharpness, count);
  const CubicTaps down(points, 1, source.height, line.sharpness, count);
  const CubicBlend blend(source);
  for (int i = 0; i < count; ++i) {
    const int corner = (down.first[i] * source.stride) + (across.first[i] * source.channels);
    words[i] = blend(source.data + corner, down, across, i);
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

#include "media/image/kernels/warp.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/kernels/warp.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kWarpSlack> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
using Floats = hn::Vec<decltype(kFloats)>;
using Ints = hn::Vec<decltype(kInts)>;

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }

/// A whole coordinate as a position in the source with its border.
HWY_INLINE Ints inside(Floats coordinate, int extent) {
  const Floats low = hn::IfThenElseZero(hn::Gt(coordinate, all(-1)), coordinate + all(1));
  return hn::ConvertTo(kInts, hn::Min(low, all(static_cast<float>(extent + 1))));
}

HWY_INLINE Ints pixels_at(const WarpLine& line, Floats x, Floats y) {
  const Ints rows = hn::Mul(inside(y, line.height), hn::Set(kInts, line.width + 2));
  return hn::GatherIndex(kInts, line.source, rows + inside(x, line.width));
}

HWY_INLINE Floats channel_of(Ints pixels, int channel) {
  return hn::ConvertTo(kFloats,
                       hn::And(hn::ShiftRightSame(pixels, 8 * channel), hn::Set(kInts, 0xFF)));
}

HWY_INLINE Floats between(Floats a, Floats b, Floats share) { return a + ((b - a) * share); }

HWY_INLINE Ints blended_at(const WarpLine& line, Floats x, Floats y) {
  const Floats left = hn::Floor(x - all(0.5F));
  const Floats top = hn::Floor(y - all(0.5F));
  const Floats across = x - all(0.5F) - left;
  const Floats down = y - all(0.5F) - top;
  const Ints a = pixels_at(line, left, top);
  const Ints b = pixels_at(line, left + all(1), top);
  const Ints c = pixels_at(line, left, top + all(1));
  const Ints d = pixels_at(line, left + all(1), top + all(1));
  Ints result = hn::Zero(kInts);
  for (int i = 0; i < line.channels; ++i) {
    const Floats level = between(between(channel_of(a, i), channel_of(b, i), across),
                                 between(channel_of(c, i), channel_of(d, i), across), down);
    result = hn::Or(result, hn::ShiftLeftSame(hn::ConvertTo(kInts, level + all(0.5F)), 8 * i));
  }
  return result;
}

void sample_line(const WarpLine& line) {
  for (int at = 0; at < line.count; at += static_cast<int>(hn::MaxLanes(kFloats))) {
    const Floats steps = hn::ConvertTo(kFloats, hn::Iota(kInts, 0) + hn::Set(kInts, at));
    const Floats x = all(line.start[0]) + (steps * all(line.step[0]));
    const Floats y = all(line.start[1]) + (steps * all(line.step[1]));
    hn::StoreU(
        line.is_bilinear ? blended_at(line, x, y) : pixels_at(line, hn::Floor(x), hn::Floor(y)),
        kInts, line.out + at);
  }
}

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(sample_line);

void warp_line(const WarpLine& line) { HWY_DYNAMIC_DISPATCH(sample_line)(line); }

}  // namespace feedline::media::kernels
#endif

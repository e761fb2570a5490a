#include "media/image/kernels/color.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/kernels/color.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
constexpr hn::Rebind<std::uint8_t, decltype(kFloats)> kBytes;
constexpr std::size_t kStep = 3 * hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;

struct Rgb {
  Floats red;
  Floats green;
  Floats blue;
};

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }

HWY_INLINE Floats widen(hn::Vec<decltype(kBytes)> levels) {
  return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, levels));
}

/// Truncates and clamps.
HWY_INLINE auto narrow(Floats levels) { return hn::DemoteTo(kBytes, hn::ConvertTo(kInts, levels)); }

HWY_INLINE Rgb load(const std::uint8_t* pixels) {
  auto red = hn::Zero(kBytes);
  auto green = red;
  auto blue = red;
  hn::LoadInterleaved3(kBytes, pixels, red, green, blue);
  return {widen(red), widen(green), widen(blue)};
}

HWY_INLINE void store(const Rgb& rgb, std::uint8_t* pixels) {
  hn::StoreInterleaved3(narrow(rgb.red), narrow(rgb.green), narrow(rgb.blue), kBytes, pixels);
}

/// The last few pixels, followed by black ones.
std::array<std::uint8_t, kStep> padded_tail(std::span<const std::uint8_t> rgb) {
  std::array<std::uint8_t, kStep> tail{};
  std::ranges::copy(rgb.last(rgb.size() % kStep), tail.begin());
  return tail;
}

template <Rgb (*kChange)(const Rgb&, float)>
void change_each(std::span<std::uint8_t> rgb, float amount) {
  std::size_t at = 0;
  for (; at + kStep <= rgb.size(); at += kStep) store(kChange(load(&rgb[at]), amount), &rgb[at]);
  std::array<std::uint8_t, kStep> tail = padded_tail(rgb);
  store(kChange(load(tail.data()), amount), tail.data());
  std::copy_n(tail.begin(), rgb.size() - at, rgb.data() + at);
}

HWY_INLINE Floats gray(const Rgb& rgb) {
  return hn::Floor((rgb.red * all(0.2989F)) + (rgb.green * all(0.587F)) + (rgb.blue * all(0.114F)));
}

HWY_INLINE Rgb saturated(const Rgb& rgb, float factor) {
  const Floats base = gray(rgb) * all(1 - factor);
  return {(rgb.red * all(factor)) + base, (rgb.green * all(factor)) + base,
          (rgb.blue * all(factor)) + base};
}

/// One channel of a colour whose hue lies `sixths` of the circle past that channel's lowest point.
HWY_INLINE Floats channel_at(Floats sixths, Floats brightest, Floats chroma) {
  const Floats phase = sixths - (hn::Floor(sixths * all(1.0F / 6)) * all(6));
  const Floats depth = hn::Max(all(0), hn::Min(hn::Min(phase, all(4) - phase), all(1)));
  // torchvision's way from [0, 1] back to bytes.
  return (brightest - (chroma * depth)) * all(255.999F / 255);
}

HWY_INLINE Rgb turned(const Rgb& rgb, float turn) {
  const auto [red, green, blue] = rgb;
  const Floats brightest = hn::Max(red, hn::Max(green, blue));
  const Floats chroma = brightest - hn::Min(red, hn::Min(green, blue));
  const Floats scaled_hue =
      hn::IfThenElse(hn::Eq(brightest, red), green - blue,
                     hn::IfThenElse(hn::Eq(brightest, green), blue - red + (chroma * all(2)),
                                    red - green + (chroma * all(4))));
  const Floats hue = (scaled_hue / hn::Max(chroma, all(1))) + all(6 * turn);
  return {channel_at(hue + all(5), brightest, chroma), channel_at(hue + all(3), brightest, chroma),
          channel_at(hue + all(1), brightest, chroma)};
}

void saturate(std::span<std::uint8_t> rgb, float factor) { change_each<saturated>(rgb, factor); }

void turn_hue(std::span<std::uint8_t> rgb, float turn) { change_each<turned>(rgb, turn); }

std::int64_t add_gray(std::span<const std::uint8_t> rgb) {
  // Floats count exactly up to 2^24.
  constexpr std::size_t kExactBytes = kStep * 1024;
  Floats sums = gray(load(padded_tail(rgb).data()));
  std::int64_t total = 0;
  std::size_t at = 0;
  do {
    const std::size_t end = std::min(rgb.size(), at + kExactBytes);
    for (; at + kStep <= end; at += kStep) sums = sums + gray(load(&rgb[at]));
    total += static_cast<std::int64_t>(hn::GetLane(hn::SumOfLanes(kFloats, sums)));
    sums = all(0);
  } while (at + kStep <= rgb.size());
  return total;
}

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(saturate);
HWY_EXPORT(turn_hue);
HWY_EXPORT(add_gray);

void scale_saturation(std::span<std::uint8_t> rgb, float factor) {
  HWY_DYNAMIC_DISPATCH(saturate)(rgb, factor);
}

void shift_hue(std::span<std::uint8_t> rgb, float turn) {
  HWY_DYNAMIC_DISPATCH(turn_hue)(rgb, turn);
}

std::int64_t sum_gray(std::span<const std::uint8_t> rgb) {
  return HWY_DYNAMIC_DISPATCH(add_gray)(rgb);
}

}  // namespace feedline::media::kernels
#endif

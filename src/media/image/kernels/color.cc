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

/// As if it had been stored and loaded.
HWY_INLINE Floats to_level(Floats value) {
  return hn::IfThenElseZero(hn::Gt(value, all(0)), hn::Floor(hn::Min(value, all(255))));
}

HWY_INLINE Rgb changed(const Rgb& rgb, const ColorChange& change) {
  if (change.kind == ColorChange::Kind::saturation) return saturated(rgb, change.amount);
  if (change.kind == ColorChange::Kind::hue) return turned(rgb, change.amount);
  const Floats factor = all(change.amount);
  const Floats offset = all(change.offset);
  return {(rgb.red * factor) + offset, (rgb.green * factor) + offset, (rgb.blue * factor) + offset};
}

HWY_INLINE void change_vector(std::uint8_t* pixels, std::span<const ColorChange> changes) {
  Rgb rgb = changed(load(pixels), changes.front());
  for (const ColorChange& change : changes.subspan(1))
    rgb = changed({to_level(rgb.red), to_level(rgb.green), to_level(rgb.blue)}, change);
  store(rgb, pixels);
}

void change_all(std::span<std::uint8_t> rgb, std::span<const ColorChange> changes) {
  std::size_t at = 0;
  for (; at + kStep <= rgb.size(); at += kStep) change_vector(&rgb[at], changes);
  std::array<std::uint8_t, kStep> tail = padded_tail(rgb);
  change_vector(tail.data(), changes);
  std::copy_n(tail.begin(), rgb.size() - at, rgb.data() + at);
}

/// Without `bases`, each is 1.
void blend_all(std::span<std::uint8_t> levels, float factor, const std::uint8_t* bases,
               float base_factor) {
  const auto blend = [=](auto floats, std::size_t at) HWY_ATTR {
    const hn::RebindToSigned<decltype(floats)> ints;
    const hn::Rebind<std::uint8_t, decltype(floats)> bytes;
    const auto value_at = [=](const std::uint8_t* from) HWY_ATTR {
      return hn::ConvertTo(floats, hn::PromoteTo(ints, hn::LoadU(bytes, from + at)));
    };
    auto base = hn::Set(floats, base_factor);
    if (bases != nullptr) base = base * value_at(bases);
    const auto sum = (value_at(levels.data()) * hn::Set(floats, factor)) + base;
    hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(ints, sum)), bytes, &levels[at]);
  };
  std::size_t at = 0;
  for (; at + hn::MaxLanes(kFloats) <= levels.size(); at += hn::MaxLanes(kFloats))
    blend(kFloats, at);
  for (; at < levels.size(); ++at) blend(hn::CappedTag<float, 1>(), at);
}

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

HWY_EXPORT(change_all);
HWY_EXPORT(blend_all);
HWY_EXPORT(add_gray);

void change_colors(std::span<std::uint8_t> rgb, std::span<const ColorChange> changes) {
  if (!changes.empty()) HWY_DYNAMIC_DISPATCH(change_all)(rgb, changes);
}

void stretch_levels(std::span<std::uint8_t> levels, float factor, float offset) {
  HWY_DYNAMIC_DISPATCH(blend_all)(levels, factor, nullptr, offset);
}

void blend_levels(std::span<std::uint8_t> levels, float factor, const std::uint8_t* bases,
                  float base_factor) {
  HWY_DYNAMIC_DISPATCH(blend_all)(levels, factor, bases, base_factor);
}

std::int64_t sum_gray(std::span<const std::uint8_t> rgb) {
  return HWY_DYNAMIC_DISPATCH(add_gray)(rgb);
}

}  // namespace feedline::media::kernels
#endif

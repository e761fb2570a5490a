#include "media/image/adjust.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "media/image/kernels/color.h"

namespace feedline::media {
namespace {

using Histogram = std::array<std::int64_t, 256>;

std::uint8_t truncate(float level) {
  return static_cast<std::uint8_t>(std::clamp(level, 0.0F, 255.0F));
}

std::uint8_t blend(int level, float base, double factor) {
  return truncate((static_cast<float>(level) * static_cast<float>(factor)) +
                  (base * static_cast<float>(1 - factor)));
}

/// Replaces every `step`-th byte from `first` on. `change` sees the levels in rising order.
template <class Change>
void map_levels(const Pixels& pixels, Change change, int first = 0, int step = 1) {
  std::array<std::uint8_t, 256> table{};
  for (int level = 0; level < 256; ++level) table[level] = change(level);
  const std::span<std::uint8_t> bytes = pixels.bytes();
  for (std::size_t at = first; at < bytes.size(); at += step) bytes[at] = table[bytes[at]];
}

Histogram count_levels(const Pixels& pixels, int channel) {
  Histogram counts{};
  const std::span<std::uint8_t> bytes = pixels.bytes();
  for (std::size_t at = channel; at < bytes.size(); at += pixels.channels) ++counts[bytes[at]];
  return counts;
}

std::pair<int, int> darkest_and_brightest(const Histogram& counts) {
  int darkest = 0;
  int brightest = 255;
  while (counts[darkest] == 0) ++darkest;
  while (counts[brightest] == 0) --brightest;
  return {darkest, brightest};
}

}  // namespace

void adjust_brightness(const Pixels& pixels, double factor) {
  map_levels(pixels, [&](int level) { return blend(level, 0, factor); });
}

void adjust_contrast(const Pixels& pixels, double factor) {
  const std::span<std::uint8_t> bytes = pixels.bytes();
  const std::int64_t sum = pixels.channels == 3
                               ? kernels::sum_gray(bytes)
                               : std::accumulate(bytes.begin(), bytes.end(), std::int64_t{0});
  const auto mean = static_cast<float>(static_cast<double>(sum) / pixels.height / pixels.width);
  map_levels(pixels, [&](int level) { return blend(level, mean, factor); });
}

void adjust_saturation(const Pixels& pixels, double factor) {
  if (pixels.channels == 3) kernels::scale_saturation(pixels.bytes(), static_cast<float>(factor));
}

void adjust_hue(const Pixels& pixels, double turn) {
  if (pixels.channels == 3) kernels::shift_hue(pixels.bytes(), static_cast<float>(turn));
}

void adjust_sharpness(const Pixels& pixels, double factor) {
  const std::vector<std::uint8_t> original(pixels.bytes().begin(), pixels.bytes().end());
  const std::ptrdiff_t across = pixels.channels;
  const std::ptrdiff_t down = pixels.stride;
  // The border stays as it is.
  for (int y = 1; y < pixels.height - 1; ++y) {
    const std::uint8_t* from = &original[y * down];
    std::uint8_t* out = pixels.row(y);
    for (std::ptrdiff_t x = across; x < down - across; ++x) {
      const auto column = [&](std::ptrdiff_t at) {
        return from[at - down] + from[at] + from[at + down];
      };
      const int smooth =
          (column(x - across) + column(x) + column(x + across) + (4 * from[x]) + 6) / 13;
      out[x] = blend(from[x], static_cast<float>(smooth), factor);
    }
  }
}

void posterize(const Pixels& pixels, int bits) {
  map_levels(pixels, [&](int level) { return level & (0xFF00 >> bits); });
}

void solarize(const Pixels& pixels, double threshold) {
  map_levels(pixels, [&](int level) { return level >= threshold ? 255 - level : level; });
}

void autocontrast(const Pixels& pixels) {
  for (int channel = 0; channel < pixels.channels; ++channel) {
    const auto [darkest, brightest] = darkest_and_brightest(count_levels(pixels, channel));
    if (darkest == brightest) continue;
    const float step = static_cast<float>(brightest - darkest) * (1.0F / 255);
    map_levels(
        pixels,
        [step, low = darkest](int level) {
          return truncate(static_cast<float>(level - low) / step);
        },
        channel, pixels.channels);
  }
}

void equalize(const Pixels& pixels) {
  for (int channel = 0; channel < pixels.channels; ++channel) {
    const Histogram counts = count_levels(pixels, channel);
    const std::int64_t all = std::int64_t{pixels.height} * pixels.width;
    const std::int64_t step = (all - counts[darkest_and_brightest(counts).second]) / 255;
    if (step == 0) continue;
    std::int64_t darker = 0;
    const auto spread = [&](int level) {
      return std::min<std::int64_t>(
          255, (std::exchange(darker, darker + counts[level]) + (step / 2)) / step);
    };
    map_levels(pixels, spread, channel, pixels.channels);
  }
}

}  // namespace feedline::media

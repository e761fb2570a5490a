#include "media/image/adjust.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "media/image/kernels/color.h"

namespace feedline::media {
namespace {

using kernels::ColorChange;
using Histogram = std::array<std::int64_t, 256>;
using Table = std::array<std::uint8_t, 256>;

/// The channels of grey pixels count as three, so that both kinds take the same loops.
std::array<Histogram, 3> count_levels(const Pixels& pixels) {
  std::array<Histogram, 3> counts{};
  const std::span<const std::uint8_t> bytes = pixels.bytes();
  std::size_t at = 0;
  for (; at + 3 <= bytes.size(); at += 3) {
    for (std::size_t channel = 0; channel < 3; ++channel) ++counts[channel][bytes[at + channel]];
  }
  for (; at < bytes.size(); ++at) ++counts[0][bytes[at]];
  for (int level = 0; level < 256 && pixels.channels == 1; ++level)
    counts[0][level] = counts[1][level] = counts[2][level] =
        counts[0][level] + counts[1][level] + counts[2][level];
  return counts;
}

/// Replaces each level through the table that `make_table` makes of its channel's histogram.
template <class MakeTable>
void map_by_histogram(const Pixels& pixels, const MakeTable& make_table) {
  const std::array<Histogram, 3> counts = count_levels(pixels);
  std::array<Table, 3> tables{};
  for (std::size_t channel = 0; channel < 3; ++channel) {
    std::iota(tables[channel].begin(), tables[channel].end(), 0);
    make_table(counts[channel], tables[channel]);
  }
  const std::span<std::uint8_t> bytes = pixels.bytes();
  std::size_t at = 0;
  for (; at + 3 <= bytes.size(); at += 3) {
    for (std::size_t channel = 0; channel < 3; ++channel)
      bytes[at + channel] = tables[channel][bytes[at + channel]];
  }
  for (; at < bytes.size(); ++at) bytes[at] = tables[0][bytes[at]];
}

std::pair<int, int> darkest_and_brightest(const Histogram& counts) {
  int darkest = 0;
  int brightest = 255;
  while (counts[darkest] == 0) ++darkest;
  while (counts[brightest] == 0) --brightest;
  return {darkest, brightest};
}

float mean_gray(const Pixels& pixels) {
  const std::span<std::uint8_t> bytes = pixels.bytes();
  const std::int64_t sum = pixels.channels == 3
                               ? kernels::sum_gray(bytes)
                               : std::accumulate(bytes.begin(), bytes.end(), std::int64_t{0});
  return static_cast<float>(static_cast<double>(sum) / pixels.height / pixels.width);
}

void make_changes(const Pixels& pixels, std::span<const ColorChange> changes) {
  const auto keeps_channels_apart = [](const ColorChange& change) {
    return change.kind == ColorChange::Kind::levels;
  };
  if (pixels.channels == 3 && !std::ranges::all_of(changes, keeps_channels_apart))
    return kernels::change_colors(pixels.bytes(), changes);
  for (const ColorChange& change : changes) {
    if (keeps_channels_apart(change))
      kernels::stretch_levels(pixels.bytes(), change.amount, change.offset);
  }
}

/// The weighted mean of each byte's 3x3 neighbours, for `count` bytes from `middle` on.
void smooth_row(const std::uint8_t* middle, std::ptrdiff_t across, std::ptrdiff_t down,
                std::ptrdiff_t count, std::uint8_t* __restrict out) {
  const auto column = [=](std::ptrdiff_t x) {
    return middle[x - down] + middle[x] + middle[x + down];
  };
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    const auto sum = static_cast<std::uint16_t>(column(x - across) + column(x) +
                                                column(x + across) + (4 * middle[x]) + 6);
    out[x] = sum / 13;
  }
}

}  // namespace

void adjust_colors(const Pixels& pixels, std::span<const Adjustment> adjustments) {
  using enum Adjustment::Kind;
  std::vector<ColorChange> changes;
  for (const auto [kind, amount] : adjustments) {
    ColorChange change{ColorChange::Kind::levels, static_cast<float>(amount)};
    if (kind == saturation) change.kind = ColorChange::Kind::saturation;
    if (kind == hue) change.kind = ColorChange::Kind::hue;
    if (kind == contrast) {
      make_changes(pixels, std::exchange(changes, {}));
      change.offset = mean_gray(pixels) * static_cast<float>(1 - amount);
    }
    changes.push_back(change);
  }
  make_changes(pixels, changes);
}

void adjust_brightness(const Pixels& pixels, double factor) {
  adjust_colors(pixels, std::array{Adjustment{Adjustment::Kind::brightness, factor}});
}

void adjust_contrast(const Pixels& pixels, double factor) {
  adjust_colors(pixels, std::array{Adjustment{Adjustment::Kind::contrast, factor}});
}

void adjust_saturation(const Pixels& pixels, double factor) {
  adjust_colors(pixels, std::array{Adjustment{Adjustment::Kind::saturation, factor}});
}

void adjust_sharpness(const Pixels& pixels, double factor) {
  // The border stays as it is.
  const std::ptrdiff_t across = pixels.channels;
  const std::ptrdiff_t count = pixels.stride - (2 * across);
  if (pixels.height < 3 || count <= 0) return;
  // A row changes once the next has been smoothed.
  std::vector<std::uint8_t> smooth(count);
  std::vector<std::uint8_t> next(count);
  for (int y = 0; y < pixels.height - 1; ++y, smooth.swap(next)) {
    if (y + 2 < pixels.height)
      smooth_row(pixels.row(y + 1) + across, across, pixels.stride, count, next.data());
    if (y == 0) continue;
    kernels::blend_levels({pixels.row(y) + across, smooth.size()}, static_cast<float>(factor),
                          smooth.data(), static_cast<float>(1 - factor));
  }
}

void posterize(const Pixels& pixels, int bits) {
  const auto kept = static_cast<std::uint8_t>(0xFF00 >> bits);
  for (std::uint8_t& level : pixels.bytes()) level &= kept;
}

void solarize(const Pixels& pixels, double threshold) {
  if (!(threshold <= 255)) return;
  const auto least = static_cast<std::uint8_t>(std::ceil(std::max(threshold, 0.0)));
  for (std::uint8_t& level : pixels.bytes()) level = level >= least ? 255 - level : level;
}

void solarize_add(const Pixels& pixels, int amount) {
  const auto added = static_cast<std::uint8_t>(std::clamp(amount, 0, 128));
  for (std::uint8_t& level : pixels.bytes()) level += level < 128 ? added : 0;
}

void autocontrast(const Pixels& pixels) {
  map_by_histogram(pixels, [](const Histogram& counts, Table& table) {
    const auto [darkest, brightest] = darkest_and_brightest(counts);
    const float step = static_cast<float>(brightest - darkest) * (1.0F / 255);
    for (int level = darkest; level <= brightest && darkest < brightest; ++level)
      table[level] =
          static_cast<std::uint8_t>(std::min(static_cast<float>(level - darkest) / step, 255.0F));
  });
}

void equalize(const Pixels& pixels) {
  const std::int64_t all = std::int64_t{pixels.height} * pixels.width;
  map_by_histogram(pixels, [&](const Histogram& counts, Table& table) {
    const std::int64_t step = (all - counts[darkest_and_brightest(counts).second]) / 255;
    std::int64_t darker = 0;
    for (int level = 0; level < 256 && step > 0; darker += counts[level++])
      table[level] = std::min<std::int64_t>(255, (darker + (step / 2)) / step);
  });
}

}  // namespace feedline::media

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "compat/dali/operators/families.h"
#include "core/error.h"

namespace feedline::compat::dali {
namespace {

using Histogram = std::array<std::int64_t, 256>;
using LevelTable = std::array<std::uint8_t, 256>;

/// The table for a channel whose levels run from `lowest` to `highest`, which differ.
using MakeTable = LevelTable (*)(const Histogram&, int lowest, int highest);

std::uint8_t nearest_level(float value) {
  return static_cast<std::uint8_t>(std::lrint(std::clamp(value, 0.0F, 255.0F)));
}

/// As OpenCV does it.
LevelTable equalizing(const Histogram& counts, int lowest, int /*highest*/) {
  const auto above = std::accumulate(counts.begin() + lowest + 1, counts.end(), std::int64_t{0});
  const float scale = 255.0F / above;
  LevelTable table{};
  std::int64_t seen = 0;
  for (int level = lowest + 1; level < 256; ++level)
    table[level] = nearest_level((seen += counts[level]) * scale);
  return table;
}

LevelTable stretching(const Histogram& /*counts*/, int lowest, int highest) {
  const float scale = 255.0F / (highest - lowest);
  LevelTable table{};
  for (int level = lowest; level <= highest; ++level)
    table[level] = nearest_level((level - lowest) * scale);
  return table;
}

void map_channel(std::span<const std::uint8_t> levels, std::size_t channel, std::size_t channels,
                 MakeTable make_table, std::uint8_t* out) {
  Histogram counts{};
  for (std::size_t i = channel; i < levels.size(); i += channels) ++counts[levels[i]];
  int lowest = 0;
  int highest = 255;
  while (counts[lowest] == 0) ++lowest;
  while (counts[highest] == 0) --highest;
  LevelTable table{};
  table[lowest] = lowest;
  if (lowest < highest) table = make_table(counts, lowest, highest);
  for (std::size_t i = channel; i < levels.size(); i += channels) out[i] = table[levels[i]];
}

/// Maps each channel of each frame through a table of its own.
Kernel bind_by_histogram(const Site& site, MakeTable make_table) {
  const Type& image = site.input();
  const std::size_t rank = image.shape.rank();

  const bool is_packed = image.layout.empty() ? rank > 2 : image.layout.back() == 'C';
  require(image.dtype == DType::uint8 && rank >= (is_packed ? 3 : 2), "it needs a uint8 image");
  return {{image}, [=](const Call& call) {
            const Tensor pixels = call.input();
            const Shape& shape = pixels.shape();
            const std::size_t channels = is_packed ? shape[rank - 1] : 1;
            const std::size_t frame =
                Shape(std::span(shape.end() - (is_packed ? 3 : 2), shape.end())).elements();
            const std::span<const std::uint8_t> levels = pixels.span<std::uint8_t>();
            auto* out = reinterpret_cast<std::uint8_t*>(call.output().allocate(shape).data());
            for (std::size_t at = 0; at < levels.size(); at += frame) {
              for (std::size_t channel = 0; channel < channels; ++channel)
                map_channel(levels.subspan(at, frame), channel, channels, make_table, out + at);
            }
          }};
}

}  // namespace

Operators histogram_operators() {
  return {
      {"equalize", "Spreads each channel's histogram evenly.",
       [](const Site& site) { return bind_by_histogram(site, equalizing); }},
      {"_auto_contrast", "Stretches each channel to the full range.",
       [](const Site& site) { return bind_by_histogram(site, stretching); }},
  };
}

}  // namespace feedline::compat::dali

#include "media/image/taps.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "media/image/kernels/resample.h"
#include "media/image/pad.h"

namespace feedline::media {
namespace {

using image::Interpolation;

/// The first and one past the last source pixel of an output.
struct Reach {
  int begin;
  int end;
};

/// Gives every output the same number of taps, which the kernels' unrolled loops need.
Taps make_room(const std::vector<Reach>& reaches) {
  Taps taps;
  taps.source_begin = std::min(reaches.front().begin, reaches.back().begin);
  const int source_end = std::max(reaches.front().end, reaches.back().end);
  taps.source_length = source_end - taps.source_begin;
  for (const Reach& reach : reaches) taps.count = std::max(taps.count, reach.end - reach.begin);
  taps.first.reserve(reaches.size());
  for (const Reach& reach : reaches) {
    taps.first.push_back(std::min(reach.begin, source_end - taps.count) - taps.source_begin);
  }
  taps.weights.resize(reaches.size() * taps.count);
  return taps;
}

float& weight_of(Taps& taps, int output, int source) {
  return taps.weights[(std::ptrdiff_t{output} * taps.count) + source - taps.source_begin -
                      taps.first[output]];
}

void make_sums_one(Taps& taps) {
  for (auto row = taps.weights.begin(); row != taps.weights.end(); row += taps.count) {
    const float scale = 1 / std::accumulate(row, row + taps.count, 0.0F);
    std::for_each(row, row + taps.count, [&](float& weight) { weight *= scale; });
  }
}

int scaled_position(const Axis& axis, int output) {
  return axis.offset + (axis.flipped ? axis.count - 1 - output : output);
}

Taps nearest_taps(const Axis& axis) {
  // Adding up the steps rounds as Pillow does, which decides ties.
  const double step = static_cast<double>(axis.length) / axis.scaled;
  double center = step / 2;
  for (int i = 0; i < axis.offset; ++i) center += step;
  std::vector<Reach> reaches(axis.count);
  for (Reach& reach : reaches) {
    const int source = axis.begin + std::min(static_cast<int>(center), axis.length - 1);
    reach = {source, source + 1};
    center += step;
  }
  if (axis.flipped) std::ranges::reverse(reaches);
  Taps taps = make_room(reaches);
  std::ranges::fill(taps.weights, 1.0F);
  return taps;
}

/// The kernels take each output's weights in pairs.
template <class Convert>
std::vector<std::int16_t> paired_weights(const Taps& taps, const Convert& convert) {
  const std::size_t padded = taps.count + (taps.count % 2);
  std::vector<std::int16_t> fixed(taps.first.size() * padded);
  for (std::size_t output = 0; output < taps.first.size(); ++output) {
    for (int tap = 0; tap < taps.count; ++tap) {
      fixed[(output * padded) + tap] =
          static_cast<std::int16_t>(convert(tap, taps.weights[(output * taps.count) + tap]));
    }
  }
  return fixed;
}

/// Pillow's weight, split into the kernels' two parts.
std::pair<long, long> split_weight(float weight) {
  constexpr long kFineOne = 1 << kernels::kFineBits;
  const long whole = std::lround(weight * float{kFineOne << kernels::kWeightBits});
  const long coarse = (whole + (kFineOne / 2)) >> kernels::kFineBits;
  return {coarse, whole - (coarse * kFineOne)};
}

}  // namespace

double cubic(double distance, double sharpness) {
  const double x = std::abs(distance);
  if (x < 1) return ((((sharpness + 2) * x) - (sharpness + 3)) * x * x) + 1;
  return x < 2 ? (((((x - 5) * x) + 8) * x) - 4) * sharpness : 0;
}

Taps resize_taps(const Axis& axis, const Filter& filter, int reduction) {
  if (!axis.is_resized() || filter.interpolation == Interpolation::nearest)
    return nearest_taps(axis);

  const bool bicubic = filter.interpolation == Interpolation::bicubic;
  const double start = static_cast<double>(axis.begin) / reduction;
  const double step = static_cast<double>(axis.length) / reduction / axis.scaled;
  const double stretch = filter.antialias ? std::max(step, 1.0) : 1.0;
  const double support = (bicubic ? 2 : 1) * stretch;
  const int low = axis.begin / reduction;
  const int high = (axis.begin + axis.length + reduction - 1) / reduction;

  const auto center_of = [&](int output) {
    return start + ((scaled_position(axis, output) + 0.5) * step);
  };
  // Counting from a point left of every filter makes truncation round down.
  const auto nearest_edge = [](double x) { return static_cast<int>(x + 2.5) - 2; };
  std::vector<Reach> reaches(axis.count);
  for (int i = 0; i < axis.count; ++i) {
    reaches[i] = {std::max(low, nearest_edge(center_of(i) - support)),
                  std::min(high, nearest_edge(center_of(i) + support))};
  }

  Taps taps = make_room(reaches);
  taps.overshoots = bicubic;
  taps.shrinkage = axis.length - axis.scaled;
  taps.is_transposed = filter.is_transposed;
  const double squeeze = 1 / stretch;
  for (int i = 0; i < axis.count; ++i) {
    const double center = center_of(i);
    // Pillow drops the taps that fall outside; without antialiasing, torch repeats the edge.
    const Reach reach = filter.antialias
                            ? reaches[i]
                            : Reach{nearest_edge(center - support), nearest_edge(center + support)};
    for (int source = reach.begin; source < reach.end; ++source) {
      const double distance = (source + 0.5 - center) * squeeze;
      weight_of(taps, i, std::clamp(source, low, high - 1)) +=
          static_cast<float>(bicubic ? cubic(distance, filter.antialias ? -0.5 : -0.75)
                                     : std::max(0.0, 1 - std::abs(distance)));
    }
  }
  make_sums_one(taps);
  return taps;
}

bool filters_columns_first(const Taps& rows, const Taps& columns) {
  if (!rows.overshoots || !columns.overshoots) return false;
  // Pillow 13 changes the width first, unless the height shrinks by more than twice as much.
  const std::int64_t height_lost = (rows.is_transposed ? columns : rows).shrinkage;
  const std::int64_t width_lost = (rows.is_transposed ? rows : columns).shrinkage;
  const bool height_first = height_lost > std::max<std::int64_t>(0, 2 * width_lost);
  return height_first == rows.is_transposed;
}

Taps gaussian_taps(int length, int kernel_size, double sigma) {
  const int radius = kernel_size / 2;
  std::vector<Reach> reaches(length);
  for (int i = 0; i < length; ++i)
    reaches[i] = {std::max(0, i - radius), std::min(length, i + radius + 1)};

  Taps taps = make_room(reaches);
  for (int away = -radius; away <= radius; ++away) {
    const auto weight = static_cast<float>(std::exp(-0.5 * (away / sigma) * (away / sigma)));
    for (int i = 0; i < length; ++i) {
      weight_of(taps, i, fold_inside(i + away, length, image::PaddingMode::reflect)) += weight;
    }
  }
  make_sums_one(taps);
  return taps;
}

bool Taps::is_copy() const {
  int expected = 0;
  return count == 1 && std::ranges::all_of(first, [&](int source) { return source == expected++; });
}

std::vector<std::int16_t> Taps::fixed_weights() const {
  if (overshoots)
    return paired_weights(*this, [](int, float weight) { return split_weight(weight).first; });
  // Rounding the running sum makes each output's weights add up to exactly one.
  constexpr int kOne = 1 << kernels::kWeightBits;
  double sum = 0;
  int given = 0;
  return paired_weights(*this, [&](int tap, float weight) {
    if (tap == 0) sum = given = 0;
    sum += weight;
    const int due = tap == count - 1 ? kOne : static_cast<int>(std::lrint(sum * kOne));
    return due - std::exchange(given, due);
  });
}

std::vector<std::int16_t> Taps::fine_weights() const {
  if (!overshoots) return {};
  return paired_weights(*this, [](int, float weight) { return split_weight(weight).second; });
}

}  // namespace feedline::media

#include "media/image/taps.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "media/image/kernels/resample.h"
#include "media/image/pad.h"

namespace feedline::media {
namespace {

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
  const double step = axis.span() / axis.scaled;
  double center = axis.lead + (step / 2);
  for (int i = 0; i < axis.offset; ++i) center += step;
  std::vector<Reach> reaches(axis.count);
  for (Reach& reach : reaches) {
    const int source = axis.begin + std::clamp(static_cast<int>(center), 0, axis.length - 1);
    reach = {source, source + 1};
    center += step;
  }
  if (axis.flipped) std::ranges::reverse(reaches);
  Taps taps = make_room(reaches);
  std::ranges::fill(taps.weights, 1.0F);
  return taps;
}

int radius_of(FilterKernel kernel) {
  return kernel == FilterKernel::lanczos ? 3 : kernel == FilterKernel::bicubic ? 2 : 1;
}

double weight_at(double distance, FilterKernel kernel, double sharpness) {
  const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(x) / x; };
  switch (kernel) {
    case FilterKernel::bicubic: return cubic(distance, sharpness);
    case FilterKernel::lanczos:
      return sinc(distance * std::numbers::pi) * sinc(distance * std::numbers::pi / 3);
    case FilterKernel::gaussian: return std::exp(-4 * distance * distance);
    default: return std::max(0.0, 1 - std::abs(distance));
  }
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

Filter Filter::of_dali(FilterKernel shrinking, FilterKernel enlarging, bool antialias) {
  Filter filter({}, antialias);
  filter.shrinking = shrinking;
  filter.enlarging = enlarging;
  filter.convention = Convention::dali;
  return filter;
}

FilterKernel Filter::kernel_for(const Axis& axis) const {
  if (!axis.is_resized()) return FilterKernel::nearest;
  return axis.scaled < axis.span() ? shrinking : enlarging;
}

bool Filter::enlarges_bilinearly(image::Size from, image::Size to) const {
  return enlarging == FilterKernel::bilinear && to.height >= from.height && to.width >= from.width;
}

Taps resize_taps(const Axis& axis, const Filter& filter, int reduction) {
  const FilterKernel kernel = filter.kernel_for(axis);
  if (kernel == FilterKernel::nearest) return nearest_taps(axis);

  const bool is_dalis = filter.convention == Convention::dali;
  const double sharpness = filter.antialias || is_dalis ? -0.5 : -0.75;
  const double start = (axis.begin + axis.lead) / reduction;
  const double step = axis.span() / reduction / axis.scaled;
  const double stretch = filter.antialias ? std::max(step, 1.0) : 1.0;
  const double support = radius_of(kernel) * stretch;
  const int low = axis.begin / reduction;
  const int high = (axis.begin + axis.length + reduction - 1) / reduction;

  const auto center_of = [&](int output) {
    return start + ((scaled_position(axis, output) + 0.5) * step);
  };
  // Counting from a point left of the filter makes truncation round down.
  const auto nearest_edge = [](double x) {
    return x > -2.5 ? static_cast<int>(x + 2.5) - 2 : static_cast<int>(std::floor(x + 0.5));
  };
  std::vector<Reach> reaches(axis.count);
  for (int i = 0; i < axis.count; ++i) {
    reaches[i] = {std::clamp(nearest_edge(center_of(i) - support), low, high - 1),
                  std::clamp(nearest_edge(center_of(i) + support), low + 1, high)};
  }

  Taps taps = make_room(reaches);
  taps.overshoots = radius_of(kernel) > 1;
  taps.shrinkage = axis.length - axis.scaled;
  taps.is_transposed = filter.is_transposed;
  const double squeeze = 1 / stretch;
  for (int i = 0; i < axis.count; ++i) {
    const double center = center_of(i);
    const Reach reach = filter.antialias && !is_dalis
                            ? reaches[i]
                            : Reach{nearest_edge(center - support), nearest_edge(center + support)};
    for (int source = reach.begin; source < reach.end; ++source) {
      const double distance = (source + 0.5 - center) * squeeze;
      weight_of(taps, i, std::clamp(source, low, high - 1)) +=
          static_cast<float>(weight_at(distance, kernel, sharpness));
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

#include "media/image/warp.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "core/visit.h"
#include "media/image/kernels/warp.h"
#include "media/image/pad.h"
#include "media/image/resample.h"

namespace feedline::media {
namespace {

using image::Interpolation;
using image::PaddingMode;

/// How far from a sample its farthest neighbour may lie.
constexpr int kWarpReach = 3;

double sharpness_of(const Sampling& sampling) { return sampling.is_pillows ? -1 : -0.75; }

/// The pixels around a coordinate, and their weights.
struct Neighbours {
  Neighbours(double at, int extent, const Sampling& sampling)
      : count(1 << static_cast<int>(sampling.interpolation)) {
    // What is no number lies outside too.
    at = at > -kWarpReach ? std::min<double>(at, extent + kWarpReach) : -kWarpReach;
    first = static_cast<int>(std::floor(at - ((count - 1) / 2.0)));
    for (int tap = 0; tap < count && count > 1; ++tap) {
      const double distance = first + tap + 0.5 - at;
      weights[tap] = count == 4 ? cubic(distance, sharpness_of(sampling)) : 1 - std::abs(distance);
    }
  }

  int count;
  int first;
  std::array<double, 4> weights{1};
};

template <class T>
T rounded_to(double value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    return value >= static_cast<double>(Limits::max())
               ? Limits::max()
               : static_cast<T>(std::max<double>(std::floor(value + 0.5), Limits::min()));
  } else {
    return static_cast<T>(static_cast<std::conditional_t<std::is_class_v<T>, float, T>>(value));
  }
}

template <class T>
void warp_slowly(const Pixels& source, const Projective& map, const Sampling& sampling,
                 PaddingMode mode, const Pixels& out) {
  using Wide = std::conditional_t<std::is_class_v<T>, float, double>;
  const std::vector<std::uint8_t> fill = fill_pixel(sampling.fill, source.channels, source.dtype);
  const auto pixel = [&](int y, int x) {
    y = fold_inside(y, source.height, mode);
    x = fold_inside(x, source.width, mode);
    return reinterpret_cast<const T*>(y < 0 || x < 0 ? fill.data()
                                                     : source.row(y) + (x * source.pixel_bytes()));
  };
  for (int y = 0; y < out.height; ++y) {
    auto* into = reinterpret_cast<T*>(out.row(y));
    for (int x = 0; x < out.width; ++x) {
      const Point at = map({x + 0.5, y + 0.5});
      const Neighbours across(at.x, source.width, sampling);
      const Neighbours down(at.y, source.height, sampling);
      for (int channel = 0; channel < source.channels; ++channel, ++into) {
        double sum = 0;
        for (int i = 0; i < down.count * across.count; ++i) {
          const auto [row, column] = std::div(i, across.count);
          *into = pixel(down.first + row, across.first + column)[channel];
          sum += down.weights[row] * across.weights[column] * static_cast<Wide>(*into);
        }
        if (down.count > 1) *into = rounded_to<T>(sum);
      }
    }
  }
}

/// The pixels of a row of `width` whose point `start` + `step` * (x + 0.5) lies from 0 to `extent`.
std::pair<int, int> stretch_within(double start, double step, int extent, int width) {
  if (step == 0) return {0, start >= 0 && start < extent ? width : 0};
  const auto first_past = [&](double edge) {
    const double x = ((edge - start) / step) - 0.5;
    return static_cast<int>(
        std::clamp<double>(step > 0 ? std::ceil(x) : std::floor(x) + 1, 0, width));
  };
  return std::minmax({first_past(0), first_past(extent)});
}

/// The image's outline is convex, so what lies outside it is at the ends of each row.
void fill_outside(Size source, const Affine& map, const image::Fill& fill, const Pixels& out) {
  const std::vector<std::uint8_t> constant = fill_row(fill, out);
  const std::ptrdiff_t size = out.pixel_bytes();
  for (int y = 0; y < out.height; ++y) {
    const auto across =
        stretch_within((map.xy * (y + 0.5)) + map.x0, map.xx, source.width, out.width);
    const auto down =
        stretch_within((map.yy * (y + 0.5)) + map.y0, map.yx, source.height, out.width);
    const int end = std::min(across.second, down.second);
    std::copy_n(constant.begin(), std::max(across.first, down.first) * size, out.row(y));
    std::copy_n(constant.begin(), (out.width - end) * size, out.row(y) + (end * size));
  }
}

bool is_whole_shift(const Projective& map) {
  const auto is_whole = [](double x) { return x == std::floor(x) && std::abs(x) < 1e9; };
  const auto& [xx, xy, x0, yx, yy, y0] = map.affine;
  return map.is_affine() && xx == 1 && xy == 0 && yx == 0 && yy == 1 && is_whole(x0) &&
         is_whole(y0);
}

/// Whether it only scales, mirrors and shifts, within the range of an int.
bool keeps_axes(const Projective& map, const Pixels& out) {
  const auto& [xx, xy, x0, yx, yy, y0] = map.affine;
  const Point end = map({1.0 * out.width, 1.0 * out.height});
  return map.is_affine() && xy == 0 && yx == 0 &&
         std::abs(x0) + std::abs(y0) + std::abs(end.x) + std::abs(end.y) < 1e9;
}

/// A bilinear warp that keeps the axes is a resize without antialiasing, which is far quicker.
void warp_by_resizing(const Pixels& source, const Affine& map, const image::Fill& fill,
                      const Pixels& out) {
  const auto axis = [](int length, double step, double start, int count) {
    const auto [low, high] = std::minmax({start, start + (step * count)});
    return Axis{0, length, count, 0, count, step < 0, low, length - high};
  };
  Axis rows = axis(source.height, map.yy, map.y0, out.height);
  Axis columns = axis(source.width, map.xx, map.x0, out.width);
  Pixels from = source;
  Tensor bordered;
  // A resize repeats the outermost pixels, so where the fill shows, those must be the fill.
  if (std::min({rows.lead, rows.trail, columns.lead, columns.trail}) < 0.5) {
    bordered = Tensor::empty(source.dtype, {source.height + 2, source.width + 2, source.channels});
    from = Pixels::of(bordered);
    pad(source, 1, 1, PaddingMode::constant, fill, from);
    rows = axis(from.height, map.yy, map.y0 + 1, out.height);
    columns = axis(from.width, map.xx, map.x0 + 1, out.width);
  }
  const Taps down = resize_taps(rows, {Interpolation::bilinear, false});
  const Taps across = resize_taps(columns, {Interpolation::bilinear, false});
  resample(from.cropped(
               {down.source_begin, across.source_begin, down.source_length, across.source_length}),
           down, across, {reinterpret_cast<std::byte*>(out.data), out.dtype});
}

}  // namespace

Rect needed_by_warp(Size size, const Projective& map, Size shown) {
  const double width = shown.width;
  const double height = shown.height;
  std::array<Point, 4> corners{{{0, 0}, {width, 0}, {0, height}, {width, height}}};
  for (Point& corner : corners) {
    const Point at = map(corner);
    if (!(map.depth(corner) > 0) || !std::isfinite(at.x + at.y)) return Rect::of(size);
    corner = at;
  }
  const auto stretch = [&](double Point::* axis, int extent) {
    const auto [low, high] = std::ranges::minmax(corners, {}, axis);
    const auto begin = static_cast<int>(std::clamp<double>(low.*axis - kWarpReach, 0, extent - 1));
    const auto end =
        static_cast<int>(std::clamp<double>(high.*axis + kWarpReach, begin + 1, extent));
    return std::pair(begin, end - begin);
  };
  const auto [top, rows] = stretch(&Point::y, size.height);
  const auto [left, columns] = stretch(&Point::x, size.width);
  return {top, left, rows, columns};
}

bool can_warp_quickly(const Pixels& source) {
  return source.dtype == DType::uint8 && source.channels <= 4 &&
         std::max(source.height, source.width) <= kernels::kLongestWarpSide;
}

void warp_quickly(const Pixels& source, const Projective& map, const Sampling& sampling,
                  PaddingMode mode, const Pixels& out) {
  const int border = sampling.interpolation == Interpolation::bicubic ? 3 : 1;
  Pixels bordered{nullptr, source.height + (2 * border) + 1, source.width + (2 * border) + 1,
                  source.channels};
  bordered.stride = bordered.row_bytes();
  const Tensor memory =
      Tensor::empty(DType::uint8, {(bordered.height * bordered.stride) + kernels::kWarpSlack});
  bordered.data = memory.span<std::uint8_t>().data();
  pad(source, border, border, mode, sampling.fill, bordered);

  const kernels::BorderedImage image{bordered.data, static_cast<int>(bordered.stride),
                                     source.height, source.width, source.channels};
  const auto& [xx, xy, x0, yx, yy, y0] = map.affine;
  std::vector<std::uint8_t> row(out.row_bytes() + kernels::kWarpSlack);
  for (int y = 0; y < out.height; ++y) {
    kernels::warp_line(image,
                       {.step = {xx, yx, map.wx},
                        .shift = {xy * (y + 0.5), yy * (y + 0.5), map.wy * (y + 0.5)},
                        .origin = {x0, y0, map.w0},
                        .has_depth = !map.is_affine(),
                        .taps = 1 << static_cast<int>(sampling.interpolation),
                        .sharpness = static_cast<float>(sharpness_of(sampling)),
                        .count = out.width},
                       row.data());
    std::copy_n(row.begin(), out.row_bytes(), out.row(y));
  }
}

void warp(const Pixels& source, const Projective& map, const Sampling& sampling,
          const Pixels& out) {
  if (is_whole_shift(map)) {
    return pad(source, static_cast<int>(-map.affine.y0), static_cast<int>(-map.affine.x0),
               PaddingMode::constant, sampling.fill, out);
  }
  if (source.dtype == DType::uint8 && sampling.interpolation == Interpolation::bilinear &&
      !sampling.is_pillows && keeps_axes(map, out)) {
    return warp_by_resizing(source, map.affine, sampling.fill, out);
  }
  const PaddingMode mode = sampling.is_pillows ? PaddingMode::edge : PaddingMode::constant;
  if (can_warp_quickly(source)) {
    warp_quickly(source, map, sampling, mode, out);
  } else {
    visit_real(source.dtype,
               [&]<class T>(T /*type*/) { warp_slowly<T>(source, map, sampling, mode, out); });
  }
  if (sampling.is_pillows)
    fill_outside({source.height, source.width}, map.affine, sampling.fill, out);
}

void transpose(const Pixels& source, const Pixels& out) {
  // In bands, so that the columns being read stay in the cache.
  constexpr int kBand = 64;
  const std::ptrdiff_t pixel_bytes = source.pixel_bytes();
  for (int left = 0; left < out.width; left += kBand) {
    for (int y = 0; y < out.height; ++y) {
      std::uint8_t* into = out.row(y) + (left * pixel_bytes);
      for (int x = left; x < std::min(left + kBand, out.width); ++x) {
        into = std::copy_n(source.row(x) + (y * pixel_bytes), pixel_bytes, into);
      }
    }
  }
}

}  // namespace feedline::media

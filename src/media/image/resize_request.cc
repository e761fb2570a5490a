#include "media/image/resize_request.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/choose.h"
#include "core/error.h"

namespace feedline::media {
namespace {

using Sides = std::vector<double>;

constexpr double kLongestResizedSide = 1 << 24;

bool is_given(const Sides& sides) {
  return std::ranges::any_of(sides, [](double side) { return side != 0; });
}

bool has_unknown(const Sides& sides) {
  return std::ranges::any_of(sides, [](double side) { return std::isnan(side); });
}

/// The start and the end of the region on one axis.
std::pair<double, double> region_of(const ResizeRequest& request, const Shape& source,
                                    std::size_t axis) {
  const double extent = source[axis] == kVariable ? NAN : static_cast<double>(source[axis]);
  if (request.region_start.empty()) return {0, extent};
  const double unit = request.region_is_relative ? extent : 1;
  return {request.region_start[axis] * unit, request.region_end[axis] * unit};
}

/// The sides that are not given take the mean scale of the others.
void keep_aspect(Sides& wanted, const Sides& source) {
  double product = 1;
  int given = 0;
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    if (wanted[axis] == 0) continue;
    product *= std::abs(wanted[axis]) / source[axis];
    ++given;
  }
  const double scale = given > 1 ? std::pow(product, 1.0 / given) : product;
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    if (wanted[axis] == 0) wanted[axis] = source[axis] * scale;
  }
}

void scale_alike(Sides& wanted, const Sides& source, ResizeMode mode, const Sides& limit) {
  Sides scales;
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    if (wanted[axis] != 0) scales.push_back(std::abs(wanted[axis]) / source[axis]);
  }
  if (scales.empty()) scales.push_back(1);
  double scale =
      mode == ResizeMode::not_larger ? std::ranges::min(scales) : std::ranges::max(scales);
  for (std::size_t axis = 0; axis < limit.size(); ++axis)
    scale = std::min(scale, limit[axis] / source[axis]);
  if (has_unknown(scales) || has_unknown(source)) scale = NAN;
  for (std::size_t axis = 0; axis < wanted.size(); ++axis)
    wanted[axis] = std::copysign(source[axis] * scale, wanted[axis]);
}

/// Before rounding, and negative where it mirrors.
Sides exact_size(const ResizeRequest& request, const Shape& source) {
  Sides region;
  for (std::size_t axis = 0; axis < source.rank(); ++axis) {
    const auto [start, end] = region_of(request, source, axis);
    region.push_back(std::abs(end - start));
  }
  Sides wanted = is_given(request.size) ? request.size : request.sides;
  wanted.resize(source.rank());
  ResizeMode mode = request.mode;
  if (request.shorter != 0 || request.longer != 0) {
    std::ranges::fill(wanted, request.shorter + request.longer);
    mode = request.shorter != 0 ? ResizeMode::not_smaller : ResizeMode::not_larger;
  }
  if (mode == ResizeMode::not_larger || mode == ResizeMode::not_smaller) {
    scale_alike(wanted, region, mode, request.limit);
    return wanted;
  }
  if (mode == ResizeMode::keep_aspect) keep_aspect(wanted, region);
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    if (wanted[axis] == 0) wanted[axis] = region[axis];
    if (!request.limit.empty() && std::abs(wanted[axis]) > request.limit[axis])
      wanted[axis] = std::copysign(request.limit[axis], wanted[axis]);
  }
  return wanted;
}

int whole_side(double side) {
  if (!(std::abs(side) <= kLongestResizedSide))
    fail<DataError>("it would be resized to a side of {}, which is too large", side);
  return std::max(1, static_cast<int>(std::lround(std::abs(side))));
}

}  // namespace

ResizeMode parse_resize_mode(std::string_view word) {
  return choose<ResizeMode>("mode", word, {"default", "stretch", "not_larger", "not_smaller"});
}

void ResizeRequest::check() const {
  const std::array ways = {is_given(size), is_given(sides), shorter != 0, longer != 0};
  require(std::ranges::count(ways, true) == 1,
          "give one of size, resize_x and resize_y, resize_shorter or resize_longer");
  const ResizeMode implied = shorter != 0  ? ResizeMode::not_smaller
                             : longer != 0 ? ResizeMode::not_larger
                                           : mode;
  require(mode == ResizeMode::keep_aspect || mode == implied,
          "resize_shorter and resize_longer take no mode");
  require(std::ranges::all_of(limit, [](double side) { return side >= 1; }),
          "max_size must be at least 1");
  require(region_start.size() == region_end.size(), "give roi_start and roi_end together");
}

Shape ResizeRequest::output_size(const Shape& source) const {
  Shape result;
  for (const double side : exact_size(*this, source))
    result.push_back(std::isnan(side) ? kVariable : whole_side(side));
  return result;
}

std::vector<Axis> ResizeRequest::axes(const Shape& source) const {
  const Sides exact = exact_size(*this, source);
  std::vector<Axis> result;
  for (std::size_t axis = 0; axis < source.rank(); ++axis) {
    const auto [start, end] = region_of(*this, source, axis);
    if (source[axis] == 0 || start == end)
      fail<DataError>("there is nothing to resize: the source or its region is empty");
    const int length = whole_side(static_cast<double>(source[axis]));
    const int count = whole_side(exact[axis]);
    whole_side(std::abs(start) + std::abs(end));
    const double stretch = keeps_exact_scale ? std::min(count / std::abs(exact[axis]), 10.0) : 1;
    const double margin = std::abs(end - start) * (1 - stretch) / 2;
    // A side that was scaled and scaled back is a hair off its whole number.
    const double inset = std::abs(margin) < 1e-6 ? 0 : margin;
    result.push_back({.length = length,
                      .scaled = count,
                      .count = count,
                      .flipped = (exact[axis] < 0) != (end < start),
                      .lead = std::min(start, end) + inset,
                      .trail = length - std::max(start, end) + inset});
  }
  return result;
}

}  // namespace feedline::media

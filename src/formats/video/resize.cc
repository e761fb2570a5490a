#include "formats/video/resize.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "core/settings.h"
#include "core/text.h"

namespace feedline {
namespace {

constexpr double kLongestSide = 1 << 24;

double checked(const Value& value) {
  // A flag gives a lone number as text.
  const double number = (value.is<std::string>() ? parse_json(value.string()) : value).number();
  require(std::abs(number) <= kLongestSide, "{} is too large", number);
  return number;
}

/// One number stands for both sides. Empty if the option is not given.
std::vector<double> pair_of(const Options& options, const char* name) {
  const Value& value = options[name];
  if (value.is_null()) return {};
  return with_context(fmt::format("option '{}'", name), [&] {
    const Value::List sides = value.is<Value::List>() ? value.list() : Value::List{value};
    require(sides.size() == 1 || sides.size() == 2, "expected a height and a width");
    return std::vector{checked(sides.front()), checked(sides.back())};
  });
}

double side_of(const Options& options, const char* name) {
  return options[name].is_null() ? 0 : pair_of(options, name)[0];
}

media::Filter filter_of(const Options& options, const char* name) {
  using enum media::FilterKernel;
  static const Named<media::FilterKernel> kKernels = {
      {"nearest", nearest},         {"bilinear", bilinear},          {"bicubic", bicubic},
      {"lanczos", lanczos},         {"gaussian", gaussian},          {"INTERP_NN", nearest},
      {"INTERP_LINEAR", bilinear},  {"INTERP_TRIANGULAR", bilinear}, {"INTERP_CUBIC", bicubic},
      {"INTERP_LANCZOS3", lanczos}, {"INTERP_GAUSSIAN", gaussian}};
  const std::string& chosen = options[options[name].is_null() ? "interp_type" : name].string();
  if (!kKernels.contains(chosen)) detail::throw_unknown_name("filter", chosen, kKernels.names());
  media::Filter filter({}, options["antialias"].boolean() || chosen == "INTERP_TRIANGULAR");
  filter.shrinking = filter.enlarging = kKernels[chosen];
  return filter;
}

}  // namespace

OptionTable resize_options() {
  using enum OptionType;
  return {
      {"size", json, {}, "Height and width, or one number for both. A negative side mirrors."},
      {"resize_x", number, {}, "The width, in place of size."},
      {"resize_y", number, {}, "The height, in place of size."},
      {"resize_shorter", number, {}, "The length of the shorter side."},
      {"resize_longer", number, {}, "The length of the longer side."},
      {"mode", string, "default",
       "default: a missing side keeps the aspect; stretch: it stays as it is; not_larger, "
       "not_smaller: one scale for both sides."},
      {"max_size", json, {}, "A limit for both sides, or for each."},
      {"roi_start", json, {}, "The top and left of the region that is resized."},
      {"roi_end", json, {}, "Its bottom and right. Reversed bounds mirror."},
      {"roi_relative", boolean, false, "Whether those are fractions of the frame's size."},
      {"interp_type", string, "bilinear",
       "nearest, bilinear, bicubic, lanczos or gaussian, or DALI's name for it."},
      {"min_filter", string, {}, "The same, for shrinking only."},
      {"mag_filter", string, {}, "The same, for enlarging only."},
      {"antialias", boolean, true, "Widens the filter when shrinking."},
      {"subpixel_scale", boolean, false,
       "Keeps the exact scale where a side is rounded, by moving the region's bounds."},
  };
}

ResizeRule::ResizeRule(const Options& options)
    : request_{.size = pair_of(options, "size"),
               .sides = {side_of(options, "resize_y"), side_of(options, "resize_x")},
               .shorter = side_of(options, "resize_shorter"),
               .longer = side_of(options, "resize_longer"),
               .mode = media::parse_resize_mode(options["mode"].string()),
               .limit = pair_of(options, "max_size"),
               .keeps_exact_scale = options["subpixel_scale"].boolean()},
      region_start_(pair_of(options, "roi_start")),
      region_end_(pair_of(options, "roi_end")),
      region_is_relative_(options["roi_relative"].boolean()),
      shrinking_(filter_of(options, "min_filter")),
      enlarging_(filter_of(options, "mag_filter")) {
  request_.check();
  require(region_start_.size() == region_end_.size(), "give roi_start and roi_end together");
}

std::optional<media::Size> ResizeRule::fixed_size() const {
  const Shape size = request_.output_size({kVariable, kVariable});
  if (!size.is_fixed()) return std::nullopt;
  return media::Size(static_cast<int>(size[0]), static_cast<int>(size[1]));
}

media::Framing ResizeRule::operator()(media::Size frame) const {
  std::array region = {media::Axis::whole(frame.height), media::Axis::whole(frame.width)};
  for (std::size_t side = 0; side < region_start_.size(); ++side) {
    const double unit = region_is_relative_ ? region[side].length : 1;
    const double from = std::round(region_start_[side] * unit);
    const double to = std::round(region_end_[side] * unit);
    if (from == to || std::min(from, to) < 0 || std::max(from, to) > region[side].length) {
      fail<DataError>("roi_start and roi_end are no part of a frame of height {} and width {}",
                      frame.height, frame.width);
    }
    region[side] = {.begin = static_cast<int>(std::min(from, to)),
                    .length = static_cast<int>(std::abs(to - from)),
                    .flipped = to < from};
  }
  std::vector<media::Axis> axes = request_.axes({region[0].length, region[1].length});
  bool shrinks = false;
  for (std::size_t side = 0; side < 2; ++side) {
    axes[side].begin = region[side].begin;
    axes[side].flipped ^= region[side].flipped;
    shrinks |= axes[side].count < axes[side].length;
  }
  check_image_size(axes[0].count, axes[1].count);
  return {axes[0], axes[1], shrinks ? shrinking_ : enlarging_};
}

}  // namespace feedline

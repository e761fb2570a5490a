#include "formats/video/resize.h"

#include <algorithm>
#include <cmath>

#include "core/choose.h"
#include "core/error.h"
#include "core/settings.h"
#include "core/text.h"

namespace feedline {
namespace {

using Pair = std::array<double, 2>;

constexpr double kLongestSide = 1 << 24;

double checked(const Value& value) {
  // A flag gives a lone number as text.
  const double number = (value.is<std::string>() ? parse_json(value.string()) : value).number();
  require(std::abs(number) <= kLongestSide, "{} is too large", number);
  return number;
}

/// One number stands for both sides.
Pair pair_of(const Options& options, const char* name, Pair otherwise = {}) {
  const Value& value = options[name];
  if (value.is_null()) return otherwise;
  return with_context(fmt::format("option '{}'", name), [&] {
    const Value::List sides = value.is<Value::List>() ? value.list() : Value::List{value};
    require(sides.size() == 1 || sides.size() == 2, "expected a height and a width");
    return Pair{checked(sides.front()), checked(sides.back())};
  });
}

media::Filter filter_of(const Options& options, const char* name) {
  using enum image::Interpolation;
  static const Named<image::Interpolation> kFilters = {
      {"nearest", nearest},     {"bilinear", bilinear},      {"bicubic", bicubic},
      {"INTERP_NN", nearest},   {"INTERP_LINEAR", bilinear}, {"INTERP_TRIANGULAR", bilinear},
      {"INTERP_CUBIC", bicubic}};
  const std::string& chosen = options[options[name].is_null() ? "interp_type" : name].string();
  if (!kFilters.contains(chosen)) detail::throw_unknown_name("filter", chosen, kFilters.names());
  return {kFilters[chosen], options["antialias"].boolean() || chosen == "INTERP_TRIANGULAR"};
}

int whole(double side) {
  return static_cast<int>(std::clamp<double>(std::round(side), 1, INT32_MAX));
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
      {"interp_type", string, "bilinear", "nearest, bilinear or bicubic, or DALI's name for it."},
      {"min_filter", string, {}, "The same, for shrinking only."},
      {"mag_filter", string, {}, "The same, for enlarging only."},
      {"antialias", boolean, true, "Widens the filter when shrinking."},
  };
}

ResizeRule::ResizeRule(const Options& options)
    : limit_(pair_of(options, "max_size", {INT32_MAX, INT32_MAX})),
      region_is_relative_(options["roi_relative"].boolean()),
      shrinking_(filter_of(options, "min_filter")),
      enlarging_(filter_of(options, "mag_filter")) {
  take_size(options);
  require(limit_[0] >= 1 && limit_[1] >= 1, "max_size must be at least 1");
  require(options["roi_start"].is_null() == options["roi_end"].is_null(),
          "give roi_start and roi_end together");
  if (!options["roi_start"].is_null())
    region_ = {pair_of(options, "roi_start"), pair_of(options, "roi_end")};
}

void ResizeRule::take_size(const Options& options) {
  const auto mode = choose<Mode>("mode", options["mode"].string(),
                                 {"default", "stretch", "not_larger", "not_smaller"});
  const std::array<std::pair<Pair, Mode>, 4> ways = {{
      {pair_of(options, "size"), mode},
      {{pair_of(options, "resize_y")[0], pair_of(options, "resize_x")[0]}, mode},
      {pair_of(options, "resize_shorter"), Mode::not_smaller},
      {pair_of(options, "resize_longer"), Mode::not_larger},
  }};
  const auto is_given = [](const auto& way) { return way.first != Pair{}; };
  require(std::ranges::count_if(ways, is_given) == 1,
          "give one of size, resize_x and resize_y, resize_shorter or resize_longer");
  std::tie(wanted_, mode_) = *std::ranges::find_if(ways, is_given);
  require(mode == Mode::keep_aspect || mode == mode_,
          "resize_shorter and resize_longer take no mode");
}

ResizeRule::Pair ResizeRule::scaled(Pair source) const {
  Pair scale = {std::abs(wanted_[0]) / source[0], std::abs(wanted_[1]) / source[1]};
  for (int side = 0; side < 2; ++side) {
    if (scale[side] == 0) scale[side] = mode_ == Mode::stretch ? 1 : scale[1 - side];
  }
  if (mode_ == Mode::not_larger || mode_ == Mode::not_smaller) {
    const double asked =
        mode_ == Mode::not_larger ? std::ranges::min(scale) : std::ranges::max(scale);
    scale.fill(std::min({asked, limit_[0] / source[0], limit_[1] / source[1]}));
  } else if (const auto fixed = fixed_size()) {
    return {static_cast<double>(fixed->height), static_cast<double>(fixed->width)};
  }
  return {std::min(source[0] * scale[0], limit_[0]), std::min(source[1] * scale[1], limit_[1])};
}

std::optional<media::Size> ResizeRule::fixed_size() const {
  if (mode_ == Mode::not_larger || mode_ == Mode::not_smaller || wanted_[0] == 0 || wanted_[1] == 0)
    return std::nullopt;
  return media::Size(whole(std::min(std::abs(wanted_[0]), limit_[0])),
                     whole(std::min(std::abs(wanted_[1]), limit_[1])));
}

media::Framing ResizeRule::operator()(media::Size frame) const {
  std::array axes = {media::Axis::whole(frame.height), media::Axis::whole(frame.width)};
  for (int side = 0; region_ && side < 2; ++side) {
    const double unit = region_is_relative_ ? axes[side].length : 1;
    const double from = std::round((*region_)[0][side] * unit);
    const double to = std::round((*region_)[1][side] * unit);
    if (from == to || std::min(from, to) < 0 || std::max(from, to) > axes[side].length) {
      fail<DataError>("roi_start and roi_end are no part of a frame of height {} and width {}",
                      frame.height, frame.width);
    }
    axes[side] = {.begin = static_cast<int>(std::min(from, to)),
                  .length = static_cast<int>(std::abs(to - from)),
                  .flipped = to < from};
  }
  auto& [rows, columns] = axes;
  const Pair size = scaled({static_cast<double>(rows.length), static_cast<double>(columns.length)});
  for (int side = 0; side < 2; ++side) {
    axes[side].scaled = axes[side].count = whole(size[side]);
    axes[side].flipped ^= wanted_[side] < 0;
  }
  check_image_size(rows.count, columns.count);
  const bool shrinks = rows.count < rows.length || columns.count < columns.length;
  return {rows, columns, shrinks ? shrinking_ : enlarging_};
}

}  // namespace feedline

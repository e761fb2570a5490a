#include "compat/dali/operators/windows.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/choose.h"
#include "core/error.h"
#include "media/array/convert.h"

namespace feedline::compat::dali {
namespace {

/// The extents of a crop's depth, height and width, or 0 for an axis that stays whole.
Numbers crop_extents(const Arguments& arguments) {
  if (!arguments.has("crop"))
    return {arguments.number("crop_d"), arguments.number("crop_h"), arguments.number("crop_w")};
  Numbers extents = arguments.numbers("crop");
  // A node whose length is not known in advance.
  if (extents.size() == 1 && std::isnan(extents[0])) return {NAN, NAN, NAN};
  require(extents.size() == 2 || extents.size() == 3,
          "crop must be a height and a width, perhaps after a depth");
  if (extents.size() == 2) extents.insert(extents.begin(), 0);
  return extents;
}

Shape crop_size(const Arguments& arguments, Shape shape, const Axes& axes) {
  const Numbers extents = crop_extents(arguments);
  require(axes.size() == 3 || !(extents[0] > 1), "only a volume or a clip has a depth to crop");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const double extent = extents[3 - axes.size() + i];
    if (!(extent < 1)) shape[axes[i]] = whole(extent);
  }
  return shape;
}

/// The start and the length of a slice on each chosen axis, before rounding.
struct SliceBounds {
  Numbers start;
  Numbers length;
};

SliceBounds named_bounds(const Arguments& arguments, const Numbers& extents) {
  const auto read = [&](const std::string& name) {
    const bool is_relative = arguments.has("rel_" + name);
    Numbers values = arguments.numbers(is_relative ? "rel_" + name : name, extents.size());
    for (std::size_t i = 0; is_relative && i < values.size(); ++i) values[i] *= extents[i];
    return values;
  };
  SliceBounds bounds{read("start"), read("shape")};
  bounds.start.resize(extents.size());
  if (!bounds.length.empty()) return bounds;
  bounds.length = read("end");
  if (bounds.length.empty()) bounds.length = extents;
  for (std::size_t i = 0; i < extents.size(); ++i) bounds.length[i] -= bounds.start[i];
  return bounds;
}

Numbers positional_bound(const Call& call, std::size_t input, const char* flag,
                         const Numbers& extents) {
  const Tensor given = call.input(input);
  const Tensor values = media::converted(given, DType::float64);
  Numbers result(values.span<double>().begin(), values.span<double>().end());
  if (result.size() != extents.size())
    fail<DataError>("input {} has {} numbers for {} axes", input, result.size(), extents.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (!std::isfinite(result[i])) fail<DataError>("input {} is not finite", input);
    if (is_float(given.dtype()) && call.flag(flag)) result[i] *= extents[i];
  }
  return result;
}

Numbers extents_on(const Shape& shape, const Axes& axes) {
  Numbers extents;
  for (const std::size_t axis : axes) extents.push_back(real(shape[axis]));
  return extents;
}

Window slice_window(const Shape& shape, const Axes& axes, const SliceBounds& bounds) {
  Window window = Window::whole(shape);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const double start = std::round(bounds.start[i]);
    const double length = std::round(bounds.start[i] + bounds.length[i]) - start;
    if (length < 0) fail<DataError>("the slice ends before it starts, on axis {}", axes[i]);
    window.start[axes[i]] = whole(start);
    window.size[axes[i]] = whole(length);
  }
  return window;
}

void check_slice_arguments(const Site& site) {
  const auto count = [&](std::initializer_list<const char*> names) {
    return std::ranges::count_if(names, [&](const char* name) { return site.has(name); });
  };
  const auto starts = count({"start", "rel_start"});
  const auto ends = count({"end", "rel_end", "shape", "rel_shape"});
  require(starts <= 1 && ends <= 1, "give one start at most, and one end or shape");
  require(site.inputs.size() != 2, "give both the anchor and the shape as inputs, or neither");
  require(site.inputs.size() == 1 || starts + ends == 0,
          "give the slice as inputs or as keywords, not both");
}

struct RandomCrop {
  Numbers area;
  Numbers aspect;
  std::int64_t attempts;

  /// The height and the width.
  std::array<double, 2> draw_size(double height, double width, Random& random) const {
    for (std::int64_t attempt = 0; attempt < attempts; ++attempt) {
      const double pixels = height * width * random.uniform(area[0], area[1]);
      const double ratio = std::exp(random.uniform(std::log(aspect[0]), std::log(aspect[1])));
      const double rows = std::max(1.0, std::round(std::sqrt(pixels / ratio)));
      const double columns = std::max(1.0, std::round(std::sqrt(pixels * ratio)));
      const double rounded = columns / rows;
      if (rows <= height && columns <= width && rounded >= aspect[0] && rounded <= aspect[1])
        return {rows, columns};
    }
    const double rows = std::clamp(std::floor(width / aspect[0]), 1.0, height);
    const double columns = std::clamp(std::floor(height * aspect[1]), 1.0, width);
    const double scale = std::sqrt(std::min(1.0, area[1] * height * width / (rows * columns)));
    return {std::max(1.0, rows * scale), std::max(1.0, columns * scale)};
  }
};

}  // namespace

Parameters crop_parameters() {
  return {numbers("crop").per_sample(),           number("crop_d", 0).per_sample(),
          number("crop_h", 0).per_sample(),       number("crop_w", 0).per_sample(),
          number("crop_pos_x", 0.5).per_sample(), number("crop_pos_y", 0.5).per_sample(),
          number("crop_pos_z", 0.5).per_sample(), word("rounding", "round")};
}

WindowRule crop_rule(const Site& site, const Type& input) {
  require(!site.has("crop") || !(site.has("crop_d") || site.has("crop_h") || site.has("crop_w")),
          "give crop, or crop_h and crop_w, not both");
  const bool truncates = choose<bool>("rounding", site.word("rounding"), {"round", "truncate"});
  Axes axes = spatial_axes(input);
  // A clip's frames count as its depth.
  if (axes.size() == 2 && input.layout.find('F') != std::string::npos)
    axes.insert(axes.begin(), input.layout.find('F'));

  return {crop_size(site, input.shape, axes), [=](const Shape& shape, const Call& call) {
            static constexpr std::array kPositions = {"crop_pos_z", "crop_pos_y", "crop_pos_x"};
            Window window = Window::whole(crop_size(call, shape, axes));
            for (std::size_t i = 0; i < axes.size(); ++i) {
              const char* name = kPositions[3 - axes.size() + i];
              const auto position = static_cast<float>(call.number(name));
              require(position >= 0 && position <= 1, "{} must be from 0 to 1, got {}", name,
                      position);
              const double start = double{position} * (shape[axes[i]] - window.size[axes[i]]);
              window.start[axes[i]] = whole(truncates ? start : std::round(start));
            }
            return window;
          }};
}

Parameters slice_parameters() {
  return axis_parameters() +
         Parameters{integers("start").per_sample(),  numbers("rel_start").per_sample(),
                    integers("end").per_sample(),    numbers("rel_end").per_sample(),
                    integers("shape").per_sample(),  numbers("rel_shape").per_sample(),
                    flag("normalized_anchor", true), flag("normalized_shape", true)};
}

WindowRule slice_rule(const Site& site, const Type& input) {
  check_slice_arguments(site);
  std::optional<Axes> chosen = chosen_axes(site, input);
  if (!chosen) {
    require(input.shape.rank() >= 2, "it slices axes 1 and 0 by default: give axes");
    chosen = Axes{1, 0};
  }
  const Axes axes = chosen->empty() ? all_axes(input) : *chosen;

  const Numbers unknown(axes.size(), NAN);
  SliceBounds known{unknown, unknown};
  if (site.inputs.size() == 1) known = named_bounds(site, extents_on(input.shape, axes));
  // A whole length is the same wherever it starts.
  if (site.has("shape")) known.start.assign(axes.size(), 0);

  return {slice_window(input.shape, axes, known).size, [=](const Shape& shape, const Call& call) {
            const Numbers extents = extents_on(shape, axes);
            if (call.input_count() == 1)
              return slice_window(shape, axes, named_bounds(call, extents));
            return slice_window(shape, axes,
                                {positional_bound(call, 1, "normalized_anchor", extents),
                                 positional_bound(call, 2, "normalized_shape", extents)});
          }};
}

Parameters random_crop_parameters() {
  return {numbers("random_area", {0.08, 1}), numbers("random_aspect_ratio", {3.0 / 4, 4.0 / 3}),
          integer("num_attempts", 10)};
}

WindowRule random_crop_rule(const Site& site, const Type& input) {
  const RandomCrop crop{site.numbers("random_area", 2), site.numbers("random_aspect_ratio", 2),
                        site.integer("num_attempts")};
  for (const Numbers& range : {crop.area, crop.aspect}) {
    require(!range.empty() && range[0] > 0 && range[0] <= range[1] && std::isfinite(range[1]),
            "random_area and random_aspect_ratio must each be a positive range, lowest first");
  }
  require(crop.attempts <= 1'000'000, "num_attempts must be at most a million");
  const Axes axes = axes_named("HW", input);
  Shape size = input.shape;
  size[axes[0]] = size[axes[1]] = kVariable;

  return {size, [=](const Shape& shape, Call& call) {
            if (shape.elements() == 0) fail<DataError>("the image is empty");
            const auto sides =
                crop.draw_size(real(shape[axes[0]]), real(shape[axes[1]]), call.random);
            Window window = Window::whole(shape);
            for (std::size_t i = 0; i < 2; ++i) {
              window.size[axes[i]] = whole(sides[i]);
              window.start[axes[i]] = call.random.below(shape[axes[i]] - whole(sides[i]) + 1);
            }
            return window;
          }};
}

Parameters bounds_parameters() {
  return {word("out_of_bounds_policy", "error"), numbers("fill_values", {0})};
}

OutOfBounds bounds_policy(const Arguments& arguments) {
  return choose<OutOfBounds>("out_of_bounds_policy", arguments.word("out_of_bounds_policy"),
                             {"error", "pad", "trim_to_shape"});
}

WindowRule bounded(WindowRule rule, OutOfBounds policy) {
  if (policy == OutOfBounds::pad) return rule;
  for (std::size_t axis = 0; policy != OutOfBounds::error && axis < rule.size.rank(); ++axis)
    rule.size[axis] = kVariable;
  return {rule.size, [of = rule.of, policy](const Shape& shape, Call& call) {
            const Window window = of(shape, call);
            if (policy == OutOfBounds::error && !window.lies_within(shape)) {
              fail<DataError>("a window of {} from ({}) reaches outside the shape {}",
                              to_string(window.size), fmt::join(window.start, ", "),
                              to_string(shape));
            }
            return window.clipped(shape);
          }};
}

std::optional<media::Rect> as_rect(const Window& window, const Shape& shape) {
  const std::size_t rows = shape.rank() - 3;
  const bool is_rect = window.lies_within(shape) && window.size.elements() > 0 &&
                       window.size[rows + 2] == shape[rows + 2] &&
                       (rows == 0 || window.size[0] == shape[0]);
  if (!is_rect) return std::nullopt;
  return media::Rect{static_cast<int>(window.start[rows]), static_cast<int>(window.start[rows + 1]),
                     static_cast<int>(window.size[rows]), static_cast<int>(window.size[rows + 1])};
}

}  // namespace feedline::compat::dali

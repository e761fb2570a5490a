#include <algorithm>
#include <cmath>

#include "compat/dali/operators/axes.h"
#include "compat/dali/operators/families.h"
#include "core/error.h"
#include "media/array/rearrange.h"

namespace feedline::compat::dali {
namespace {

constexpr std::size_t kMostSubscripts = 8;

std::string on_axis(const char* part, std::size_t axis) { return fmt::format("{}_{}", part, axis); }

/// What an index or a slice takes of one axis, by Python's rules. Each may be NaN.
struct Taken {
  double start;
  double count;
  double step;
};

Taken taken_from(const Arguments& arguments, std::size_t axis, double extent) {
  const auto read = [&](const char* part, double fallback) {
    if (axis >= kMostSubscripts || !arguments.has(on_axis(part, axis))) return fallback;
    return arguments.number(on_axis(part, axis));
  };
  if (axis < kMostSubscripts && arguments.has(on_axis("at", axis))) {
    const double at = read("at", 0);
    if (at < -extent || at >= extent)
      fail<DataError>("there is no index {} among the {} of axis {}", at, extent, axis);
    return {at < 0 ? at + extent : at, 1, 1};
  }
  const double step = read("step", 1);
  require(step != 0, "a slice's step must not be 0");
  const double lowest = step < 0 ? -1 : 0;
  const auto bound = [&](const char* part, double fallback) {
    const double given = read(part, fallback);
    return std::clamp(given < 0 ? given + extent : given, lowest, extent + lowest);
  };
  if (std::isnan(extent + step + read("start", 0) + read("stop", 0))) return {NAN, NAN, NAN};
  const double start = bound("start", step < 0 ? INFINITY : -INFINITY);
  const double stop = bound("stop", step < 0 ? -INFINITY : INFINITY);
  return {start, std::max(0.0, std::ceil((stop - start) / step)), step};
}

Kernel bind_subscript(const Site& site) {
  Type known = site.input();
  require(site.number("count") <= real(known.shape.rank()), "there are {} subscripts for {} axes",
          site.number("count"), known.shape.rank());
  Axes dropped;
  for (const std::size_t axis : all_axes(known)) {
    known.shape[axis] = whole(taken_from(site, axis, real(known.shape[axis])).count);
    if (axis < kMostSubscripts && site.has(on_axis("at", axis))) dropped.push_back(axis);
  }
  return {{without_axes(known, dropped)}, [=](const Call& call) {
            const Tensor array = call.input();
            media::Window window;
            Shape steps;
            for (std::size_t axis = 0; axis < array.shape().rank(); ++axis) {
              const Taken taken = taken_from(call, axis, real(array.shape()[axis]));
              window.start.push_back(whole(taken.start));
              window.size.push_back(whole(taken.count));
              steps.push_back(taken.count > 1 ? whole(taken.step) : 1);
            }
            const Shape shape = without_axes({array.dtype(), window.size}, dropped).shape;
            call.give(media::strided(array, window, steps).reshaped(shape));
          }};
}

Kernel bind_element_extract(const Site& site) {
  require(site.input().shape.rank() > 0, "it needs at least one axis");
  const Numbers rows = site.numbers("element_map");
  return {std::vector(rows.size(), without_axes(site.input(), {0})), [=](const Call& call) {
            for (std::size_t i = 0; i < rows.size(); ++i)
              call.give(call.input().row(whole(rows[i])), i);
          }};
}

}  // namespace

Operators subscript_operators() {
  Parameters parts = {integer("count").required()};
  for (std::size_t axis = 0; axis < kMostSubscripts; ++axis) {
    for (const char* part : {"at", "start", "stop", "step"})
      parts.push_back(integer(on_axis(part, axis).c_str()).per_sample());
  }
  return {
      {"_subscript", "", bind_subscript, parts},
      {.name = "element_extract",
       .summary = "Gives frames of a clip, each as an output.",
       .bind = bind_element_extract,
       .parameters = {integers("element_map").required()},
       .count_outputs = [](const Arguments& arguments,
                           std::size_t) { return arguments.numbers("element_map").size(); }},
  };
}

}  // namespace feedline::compat::dali

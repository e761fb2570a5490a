#pragma once

#include <cstdint>
#include <functional>

#include "compat/dali/operators/axes.h"
#include "media/array/rearrange.h"
#include "media/image/pixels.h"

// The ways in which operators choose a part of their input.
namespace feedline::compat::dali {

using media::Window;

/// One such way, bound to a site.
struct WindowRule {
  /// What is known of the window's size in advance.
  Shape size;
  /// The window in one sample, which may reach outside it.
  std::function<Window(const Shape&, Call&)> of;
};

/// Each rule comes with the parameters that it reads. `input` is the type of what is cut.
Parameters crop_parameters();
WindowRule crop_rule(const Site& site, const Type& input);

Parameters slice_parameters();
WindowRule slice_rule(const Site& site, const Type& input);

Parameters random_crop_parameters();
WindowRule random_crop_rule(const Site& site, const Type& input);

enum class OutOfBounds : std::uint8_t { error, pad, trim_to_shape };

/// The parameters "out_of_bounds_policy" and "fill_values".
Parameters bounds_parameters();
OutOfBounds bounds_policy(const Arguments& arguments);

/// `rule`, whose windows are refused or trimmed where they reach outside, as `policy` says.
WindowRule bounded(WindowRule rule, OutOfBounds policy);

/// The window as a part of each frame of an image or a clip whose channels come last. None if it is
/// empty, reaches outside, or leaves out frames or channels.
std::optional<media::Rect> as_rect(const Window& window, const Shape& shape);

}  // namespace feedline::compat::dali

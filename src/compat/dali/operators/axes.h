#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compat/dali/operator.h"

// How operators find their axes, by number or by a layout's letter. Each throws an OptionError if
// there is no such axis.
namespace feedline::compat::dali {

using Axes = std::vector<std::size_t>;

/// A negative axis counts from the end.
std::size_t checked_axis(double axis, std::size_t rank);

Axes axes_named(std::string_view letters, const Type& type);

Axes all_axes(const Type& type);

/// The parameters "axes" and "axis_names".
Parameters axis_parameters();

/// What those say, or none if neither is given.
std::optional<Axes> chosen_axes(const Arguments& arguments, const Type& type);

/// `type`, with the usual layout for its rank if it has none. It must have a height and a width.
Type as_image(Type type, std::string_view layout_of_rank_4 = "FHWC");

/// The depth, if there is one, the height and the width of an image.
Axes spatial_axes(const Type& image);

/// Whether an ImagePlan can hold it.
inline bool is_interleaved(const Type& type) {
  return type.layout == "HWC" || type.layout == "FHWC";
}

/// `values` as an array that is broadcast along the channels, or without such along the last axis.
/// There is one value, or one for each channel.
Tensor for_channels(const Numbers& values, DType dtype, const Shape& shape,
                    std::string_view layout);

/// `type` without those axes.
Type without_axes(const Type& type, const Axes& axes);

/// `layout`, after checking that it fits `rank`.
std::string checked_layout(std::string layout, std::size_t rank);

}  // namespace feedline::compat::dali

#include "compat/dali/operators/axes.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "media/array/convert.h"

namespace feedline::compat::dali {

std::size_t checked_axis(double axis, std::size_t rank) {
  const auto count = static_cast<double>(rank);
  require(axis >= -count && axis < count, "there is no axis {} among {}", axis, rank);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Axes axes_named(std::string_view letters, const Type& type) {
  Axes axes;
  for (const char letter : letters) {
    axes.push_back(type.layout.find(letter));
    require(axes.back() != std::string::npos, "there is no axis '{}' in the layout '{}'", letter,
            type.layout);
  }
  return axes;
}

Axes all_axes(const Type& type) {
  Axes axes(type.shape.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Parameters axis_parameters() { return {integers("axes"), word("axis_names")}; }

std::optional<Axes> chosen_axes(const Arguments& arguments, const Type& type) {
  const std::string& letters = arguments.word("axis_names");
  if (!arguments.has("axes") && letters.empty()) return std::nullopt;
  require(!arguments.has("axes") || letters.empty(), "give axes or axis_names, not both");
  Axes axes = axes_named(letters, type);
  for (const double axis : arguments.numbers("axes"))
    axes.push_back(checked_axis(axis, type.shape.rank()));
  for (const std::size_t axis : axes)
    require(std::ranges::count(axes, axis) == 1, "axis {} is named twice", axis);
  return axes;
}

Type as_image(Type type, std::string_view layout_of_rank_4) {
  const std::size_t rank = type.shape.rank();
  require(rank >= 2 && rank <= 5, "it needs an image, a clip or a volume, and not the shape {}",
          to_string(type.shape));
  if (type.layout.empty())
    type.layout = rank == 2 ? "HW" : rank == 3 ? "HWC" : rank == 4 ? layout_of_rank_4 : "FDHWC";
  axes_named("HW", type);
  return type;
}

Axes spatial_axes(const Type& image) {
  return axes_named(image.layout.find('D') != std::string::npos ? "DHW" : "HW", image);
}

Tensor for_channels(const Numbers& values, DType dtype, const Shape& shape,
                    std::string_view layout) {
  const Tensor all = media::vector_of(values, dtype);
  if (values.size() == 1) return all.reshaped({});
  require(shape.rank() > 0, "a single value has no channels");
  const std::size_t axis = std::min(layout.find('C'), shape.rank() - 1);
  if (std::ssize(values) != shape[axis])
    fail<DataError>("there are {} values for {} channels", values.size(), shape[axis]);
  Shape broadcast = {shape[axis]};
  while (broadcast.rank() < shape.rank() - axis) broadcast.push_back(1);
  return all.reshaped(broadcast);
}

Type without_axes(const Type& type, const Axes& axes) {
  Type result{type.dtype};
  for (std::size_t axis = 0; axis < type.shape.rank(); ++axis) {
    if (std::ranges::count(axes, axis) > 0) continue;
    result.shape.push_back(type.shape[axis]);
    if (!type.layout.empty()) result.layout += type.layout[axis];
  }
  return result;
}

std::string checked_layout(std::string layout, std::size_t rank) {
  require(layout.empty() || layout.size() == rank, "the layout '{}' does not fit {} axes", layout,
          rank);
  return layout;
}

}  // namespace feedline::compat::dali

#include "core/features.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/boxes.h"
#include "core/classes.h"

namespace feedline {
namespace {

constexpr std::array<std::string_view, 6> kAxisLetters = {"", "HWC", "CHW", "THWC", "TCHW", "CTHW"};

std::string_view letters_of(Layout layout) {
  return kAxisLetters[static_cast<std::size_t>(layout)];
}

Layout permuted_layout(Layout layout, std::span<const AxisOrigin> origins) {
  if (layout == Layout::none || origins.size() == 2) return layout;
  std::string letters;
  for (const AxisOrigin& origin : origins) letters += letters_of(layout).substr(origin.axis, 1);
  const auto* found = std::ranges::find(kAxisLetters, letters);
  return found == kAxisLetters.end() ? Layout::none
                                     : static_cast<Layout>(found - kAxisLetters.begin());
}

/// They are still boxes, so that an op which moves their image asks for the format.
void forget_box_format(Feature& feature) {
  feature.annotation = annotation_of(feature);
  feature.box_format = BoxFormat::none;
}

bool has_lost_format(const Feature& feature) {
  const bool has_corners =
      feature.annotation == Annotation::boxes || feature.annotation == Annotation::vertices;
  return has_corners && feature.box_format == BoxFormat::none;
}

/// Gives `own` the other's meaning if it has none. False if both have one, and they differ.
template <class T>
bool adopt(T& own, const T& other) {
  static const T none{};
  if (own == none) own = other;
  return other == none || own == other;
}

bool ranges_agree(const Feature& a, const Feature& b) {
  const auto is_known = [](const Feature& one) {
    return one.white != 0 || one.layout != Layout::none;
  };
  return !is_known(a) || !is_known(b) || white_of(a.dtype, a.white) == white_of(b.dtype, b.white);
}

}  // namespace

Feature elementwise(const Feature& input, DType dtype) {
  Feature result = input;
  result.dtype = dtype;
  result.sparse = false;
  result.default_value = {};
  // Floats and wider integers have no range of their own, so they keep the levels' range.
  const double white = white_of(input.dtype, input.white);
  const bool keeps_range = input.shape.rank() >= 2 && white != 1 && dtype != DType::uint8;
  if (dtype != input.dtype) result.white = keeps_range ? white : 0;
  return result;
}

Feature substituted(const Feature& input, DType dtype, const Shape& shape, std::string_view step) {
  Feature result = elementwise(input, dtype);
  result.shape = shape;
  result.white = 0;
  forget_box_format(result);
  if (result.classes) result.classes = result.classes->outdated();
  if (shape.rank() != input.shape.rank()) result.layout = Layout::none;
  if (shape.rank() == 0) result.per_object = false;
  if (result.annotation == Annotation::keypoints || result.refers_to_objects)
    result.changed_by = step;
  return result;
}

Feature reshaped(const Feature& input, const Shape& shape, std::span<const AxisOrigin> origins,
                 std::string_view step) {
  const std::size_t rank = input.shape.rank();
  const auto stays = [&](std::size_t axis) {
    return axis < origins.size() && origins[axis].axis == axis;
  };
  const auto is_intact = [&](std::size_t axis) { return stays(axis) && origins[axis].is_whole; };
  const auto keeps_front = [&](std::size_t axis) {
    return stays(axis) && origins[axis].start == 0 && origins[axis].step == 1;
  };

  Feature result = elementwise(input, input.dtype);
  result.shape = shape;
  result.layout = permuted_layout(input.layout, origins);
  if (!is_intact(rank - 1)) forget_box_format(result);
  result.time_axis.reset();
  for (std::size_t axis = 0; axis < origins.size(); ++axis) {
    if (origins[axis].axis == input.time_axis) result.time_axis = axis;
  }
  if (!is_intact(rank - 2)) result.flip_pairs.reset();

  bool is_kept = !(input.per_object || input.refers_to_objects) || stays(0);
  if (input.refers_to_objects || input.annotation == Annotation::keypoints)
    is_kept &= keeps_front(rank - 1);
  if (input.annotation == Annotation::mask) {
    for (std::size_t axis = input.per_object ? 1 : 0; axis < rank; ++axis)
      is_kept &= stays(axis) && origins[axis].step == 1;
  }
  if (has_rate(input)) is_kept &= stays(0) && std::abs(origins[0].step) == 1;
  if (!is_kept) result.changed_by = step;
  return result;
}

std::optional<Feature> unite(const Feature& a, const Feature& b) {
  if (a.dtype != b.dtype || a.shape.rank() != b.shape.rank() || a.device != b.device ||
      a.sparse != b.sparse || !ranges_agree(a, b)) {
    return std::nullopt;
  }
  Feature united = a;
  if (!adopt(united.layout, b.layout) || !adopt(united.box_format, b.box_format) ||
      !adopt(united.annotation, b.annotation)) {
    return std::nullopt;
  }
  if (!adopt(united.image, b.image)) {
    united.image = std::max(a.image, b.image);
    united.changed_by = "a join with a dataset in which it does not lie on that image";
  }
  for (std::size_t axis = 0; axis < a.shape.rank(); ++axis) {
    if (a.shape[axis] != b.shape[axis]) united.shape[axis] = kVariable;
  }
  if (has_lost_format(a) || has_lost_format(b)) forget_box_format(united);
  united.ops_applied = std::max(a.ops_applied, b.ops_applied);
  united.per_object |= b.per_object;
  united.refers_to_objects |= b.refers_to_objects;
  united.per_image = (a.per_image || b.per_image) && !united.per_object;
  if (a.sample_rate != b.sample_rate) united.sample_rate = 0;
  if (!adopt(united.rate_field, b.rate_field)) united.rate_field.clear();
  if (!adopt(united.flip_pairs, b.flip_pairs)) united.flip_pairs.reset();
  if (!adopt(united.classes, b.classes) && *a.classes != *b.classes)
    united.classes = a.classes->outdated();
  if (!adopt(united.time_axis, b.time_axis)) united.time_axis.reset();
  adopt(united.white, b.white);
  adopt(united.changed_by, b.changed_by);
  return united;
}

std::string describe_meaning(const Feature& feature) {
  std::string text = to_string(feature);
  if (feature.sparse) text += ", sparse";
  if (feature.layout != Layout::none) text += fmt::format(", {}", letters_of(feature.layout));
  if (feature.white != 0) text += fmt::format(", from 0 to {}", feature.white);
  if (feature.box_format != BoxFormat::none)
    text += fmt::format(", {}", kBoxFormatNames[static_cast<std::size_t>(feature.box_format)]);
  return text;
}

Annotation annotation_of(const Feature& feature) {
  if (feature.box_format == BoxFormat::none) return feature.annotation;
  const std::size_t rank = feature.shape.rank();
  return rank > 0 && feature.shape[rank - 1] == 2 ? Annotation::vertices : Annotation::boxes;
}

double white_of(DType dtype, double declared) {
  if (declared != 0) return declared;
  return dtype == DType::uint8 ? 255 : dtype == DType::uint16 ? 65535 : 1;
}

}  // namespace feedline

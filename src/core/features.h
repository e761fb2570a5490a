#pragma once

#include <feedline/schema.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// An op derives its output's feature from its input's by one of these, so that no meaning is lost.
// `step` names the op in the error of whatever later needs a meaning that could not be kept.

namespace feedline {

/// The same values, or each of them moved a little, in `dtype`.
Feature elementwise(const Feature& input, DType dtype);

/// Other values in the same places, each of which may have become an array.
Feature substituted(const Feature& input, DType dtype, const Shape& shape, std::string_view step);

/// The part of an input's axis that an axis of the result is.
struct AxisOrigin {
  std::size_t axis;
  std::int64_t start = 0;
  std::int64_t step = 1;
  bool is_whole = true;
};

/// The same values in other places. `origins` is empty if no axis of the input is left.
Feature reshaped(const Feature& input, const Shape& shape, std::span<const AxisOrigin> origins,
                 std::string_view step);

/// The narrowest feature that admits the values of both, with the meanings that either has. None if
/// their types, ranks or meanings disagree.
std::optional<Feature> unite(const Feature& a, const Feature& b);

/// As `to_string`, with the meanings that can keep two features from being united.
std::string describe_meaning(const Feature& feature);

/// `feature.annotation`, or what its `box_format` implies.
Annotation annotation_of(const Feature& feature);

/// The value that stands for white.
double white_of(DType dtype, double declared);

/// Whether a sample's rate is known, from the feature or from another field.
inline bool has_rate(const Feature& feature) {
  return feature.sample_rate > 0 || !feature.rate_field.empty();
}

}  // namespace feedline

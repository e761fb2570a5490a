#pragma once

#include <feedline/schema.h>

#include <array>

namespace feedline {

inline constexpr std::array kBoxFormatNames = {"none", "xywh", "xyxy", "xywh_ratio", "xyxy_ratio"};

constexpr bool is_ratio(BoxFormat format) {
  return format == BoxFormat::xywh_ratio || format == BoxFormat::xyxy_ratio;
}

constexpr bool has_corners(BoxFormat format) {
  return format == BoxFormat::xyxy || format == BoxFormat::xyxy_ratio;
}

/// From x, y, width and height.
constexpr std::array<double, 4> to_corners(const std::array<double, 4>& box) {
  return {box[0], box[1], box[0] + box[2], box[1] + box[3]};
}

}  // namespace feedline

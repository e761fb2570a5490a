#pragma once

#include <feedline/schema.h>

#include <array>

namespace feedline {

using Box = std::array<double, 4>;

inline constexpr std::array kBoxFormatNames = {"none",       "xywh",   "xyxy",        "xywh_ratio",
                                               "xyxy_ratio", "cxcywh", "cxcywh_ratio"};

constexpr bool is_ratio(BoxFormat format) {
  using enum BoxFormat;
  return format == xywh_ratio || format == xyxy_ratio || format == cxcywh_ratio;
}

constexpr bool has_corners(BoxFormat format) {
  return format == BoxFormat::xyxy || format == BoxFormat::xyxy_ratio;
}

/// How far into a box, as a fraction of its size, the point lies that comes with its size.
constexpr double anchor_of(BoxFormat format) {
  return format == BoxFormat::cxcywh || format == BoxFormat::cxcywh_ratio ? 0.5 : 0;
}

constexpr Box to_corners(const Box& box, BoxFormat format) {
  if (has_corners(format)) return box;
  const double left = box[0] - (anchor_of(format) * box[2]);
  const double top = box[1] - (anchor_of(format) * box[3]);
  return {left, top, left + box[2], top + box[3]};
}

constexpr Box from_corners(const Box& box, BoxFormat format) {
  if (has_corners(format)) return box;
  const double width = box[2] - box[0];
  const double height = box[3] - box[1];
  return {box[0] + (anchor_of(format) * width), box[1] + (anchor_of(format) * height), width,
          height};
}

/// In the same units. A box that needs no change keeps its bits.
constexpr Box converted(const Box& box, BoxFormat from, BoxFormat to) {
  const bool are_alike = has_corners(from) == has_corners(to) && anchor_of(from) == anchor_of(to);
  return are_alike ? box : from_corners(to_corners(box, from), to);
}

}  // namespace feedline

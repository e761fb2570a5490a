#pragma once

#include <feedline/shape.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "media/image/taps.h"

namespace feedline::media {

enum class ResizeMode : std::uint8_t { keep_aspect, stretch, not_larger, not_smaller };

/// From DALI's word for it.
ResizeMode parse_resize_mode(std::string_view word);

/// A resize of an image or a volume, in the terms of DALI's arguments. A list is empty, or has a
/// number for each axis, outermost first. A size of 0 is not given, and a negative one mirrors.
/// NaN stands for a number that is not known yet.
struct ResizeRequest {
  // One of these four gives the size.
  std::vector<double> size{};
  std::vector<double> sides{};
  double shorter = 0;
  double longer = 0;

  ResizeMode mode = ResizeMode::keep_aspect;
  std::vector<double> limit{};
  /// The region to resize. Reversed bounds mirror.
  std::vector<double> region_start{};
  std::vector<double> region_end{};
  bool region_is_relative = false;
  /// Where a side is rounded, the region is stretched about its centre to make up for that.
  bool keeps_exact_scale = false;

  /// Throws an OptionError if the members do not fit together.
  void check() const;
  /// An extent is variable if it depends on one of `source` that is, or on an unknown number.
  Shape output_size(const Shape& source) const;
  /// Throws a DataError if the source is empty, or a size is beyond all reason.
  std::vector<Axis> axes(const Shape& source) const;
};

}  // namespace feedline::media

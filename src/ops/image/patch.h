#pragma once

#include <feedline/image.h>
#include <feedline/random.h>

#include <cmath>
#include <limits>
#include <optional>

#include "ops/image/op.h"

namespace feedline::image {

/// Rectangles with a random share of an image's area and a random aspect, as torchvision draws
/// them.
class PatchDistribution {
 public:
  /// Which side the ratio has on top.
  enum class Ratio : std::uint8_t { width_to_height, height_to_width };

  PatchDistribution(Range scale, Range ratio, Ratio kind)
      : scale_(scale), log_ratio_{std::log(ratio.low), std::log(ratio.high)}, kind_(kind) {
    check_range("scale", scale, 0, std::numeric_limits<double>::infinity());
    check_range("ratio", ratio, 1e-9, 1e9);
  }

  /// None if ten tries give no patch that fits in `largest`.
  std::optional<media::Rect> draw(Size image, Size largest, Random& random) const {
    for (int tries = 0; tries < 10; ++tries) {
      const double area = random.uniform(scale_.low, scale_.high) * image.height * image.width;
      const double ratio = std::exp(random.uniform(log_ratio_.low, log_ratio_.high));
      const double aspect = kind_ == Ratio::width_to_height ? ratio : 1 / ratio;
      const double height = std::rint(std::sqrt(area / aspect));
      const double width = std::rint(std::sqrt(area * aspect));
      if (height < 1 || width < 1 || height > largest.height || width > largest.width) continue;
      const Size size(static_cast<int>(height), static_cast<int>(width));
      return media::Rect{static_cast<int>(random.below(image.height - size.height + 1)),
                         static_cast<int>(random.below(image.width - size.width + 1)), size.height,
                         size.width};
    }
    return std::nullopt;
  }

 private:
  Range scale_;
  Range log_ratio_;
  Ratio kind_;
};

}  // namespace feedline::image

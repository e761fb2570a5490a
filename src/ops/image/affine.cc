#include "ops/image/affine.h"

#include <cmath>
#include <numbers>

#include "core/error.h"

namespace feedline::image {

media::Projective AffineChange::map(media::Point center) const {
  constexpr double kDegree = std::numbers::pi / 180;
  const double cos = std::cos(angle * kDegree);
  const double sin = std::sin(angle * kDegree);
  const media::Projective turn_back{{cos, sin, 0, -sin, cos, 0}};
  return media::shift_by(center.x, center.y)
      .after({{.xy = std::tan(shear.x * kDegree)}})
      .after({{.yx = std::tan(shear.y * kDegree)}})
      .after(turn_back)
      .after(media::scale_by(1 / scale, 1 / scale))
      .after(media::shift_by(-center.x - shift.x, -center.y - shift.y));
}

void check_center(const std::vector<double>& center) {
  require(center.empty() || (center.size() == 2 && std::isfinite(center[0] + center[1])),
          "center must be (x, y)");
}

media::Point center_of(Size size, const std::vector<double>& center) {
  if (center.empty()) return {size.width / 2.0, size.height / 2.0};
  return {center[0], center[1]};
}

}  // namespace feedline::image

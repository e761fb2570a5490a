#pragma once

#include <feedline/image.h>

#include <vector>

#include "media/image/projective.h"

// What the ops that turn an image share.

namespace feedline::image {

/// A change about a fixed point, as torchvision defines it. Angles are in degrees, and clockwise.
struct AffineChange {
  /// Where each point of the result lies in the source.
  media::Projective map(media::Point center) const;

  double angle = 0;
  media::Point shift{};
  double scale = 1;
  media::Point shear{};
};

void check_center(const std::vector<double>& center);
/// `center`, or if that is empty the middle of the image.
media::Point center_of(Size size, const std::vector<double>& center = {});

}  // namespace feedline::image

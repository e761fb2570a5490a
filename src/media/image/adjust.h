#pragma once

#include <span>

#include "media/image/pixels.h"

// torchvision's adjustments, in place. Each takes uint8 grey or RGB pixels whose rows are adjacent.
// A factor of 1 changes nothing.

namespace feedline::media {

void adjust_brightness(const Pixels& pixels, double factor);
void adjust_contrast(const Pixels& pixels, double factor);
void adjust_saturation(const Pixels& pixels, double factor);
void adjust_sharpness(const Pixels& pixels, double factor);

struct Adjustment {
  enum class Kind : std::uint8_t { brightness, contrast, saturation, hue };

  Kind kind;
  /// A factor, or for hue a fraction of the circle.
  double amount;
};

/// Makes them in order, in as few passes as contrast allows, which needs the mean of what precedes
/// it.
void adjust_colors(const Pixels& pixels, std::span<const Adjustment> adjustments);

void posterize(const Pixels& pixels, int bits);
void solarize(const Pixels& pixels, double threshold);
/// Adds `amount` to the levels of the darker half.
void solarize_add(const Pixels& pixels, int amount);
void autocontrast(const Pixels& pixels);
void equalize(const Pixels& pixels);

}  // namespace feedline::media

#pragma once

#include "media/image/pixels.h"

// torchvision's adjustments, in place. Each takes uint8 grey or RGB pixels whose rows are adjacent.
// A factor of 1 changes nothing.

namespace feedline::media {

void adjust_brightness(const Pixels& pixels, double factor);
void adjust_contrast(const Pixels& pixels, double factor);
void adjust_saturation(const Pixels& pixels, double factor);
void adjust_sharpness(const Pixels& pixels, double factor);
/// By a fraction of the circle.
void adjust_hue(const Pixels& pixels, double turn);

void posterize(const Pixels& pixels, int bits);
void solarize(const Pixels& pixels, double threshold);
void autocontrast(const Pixels& pixels);
void equalize(const Pixels& pixels);

}  // namespace feedline::media

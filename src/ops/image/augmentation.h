#pragma once

#include <cstdint>

#include "media/image/plan.h"

// The changes from which RandAugment, TrivialAugment and AutoAugment choose.

namespace feedline::image {

/// Stored states rest on the order.
enum class Change : std::uint8_t {
  identity,
  shear_x,
  shear_y,
  translate_x,
  translate_y,
  rotate,
  brightness,
  color,
  contrast,
  sharpness,
  posterize,
  solarize,
  autocontrast,
  equalize,
  invert,
  solarize_add,
};
/// torchvision's RandAugment and TrivialAugment draw from the first so many.
inline constexpr int kUsualChanges = static_cast<int>(Change::equalize) + 1;

/// What the full magnitude means.
struct Strengths {
  /// From the RandAugment paper, as torchvision reads it.
  static Strengths usual(Size size);

  double shear;
  /// In pixels.
  double shift_x;
  double shift_y;
  /// In radians.
  double turn;
  /// How far a factor goes from 1.
  double factor;
  double bits_lost;
};

/// The argument of `make_change` for a magnitude between -1 and 1, as torchvision rounds it.
double amount_of(Change change, double magnitude, const Strengths& full);

/// `amount` is a slope, pixels, radians, a factor, the bits to keep, a threshold or a level.
void make_change(ImagePlan& plan, Change change, double amount, const media::Sampling& sampling);

}  // namespace feedline::image

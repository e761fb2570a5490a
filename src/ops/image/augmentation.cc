#include "ops/image/augmentation.h"

#include <cmath>
#include <numbers>

#include "media/image/adjust.h"

namespace feedline::image {
namespace {

media::Affine rotation(Size size, double angle) {
  const double cos = std::cos(angle);
  const double sin = std::sin(angle);
  const double x = size.width / 2.0;
  const double y = size.height / 2.0;
  return {cos, -sin, x - (cos * x) + (sin * y), sin, cos, y - (sin * x) - (cos * y)};
}

}  // namespace

Strengths Strengths::usual(Size size) {
  constexpr double kShift = 150.0 / 331.0;
  return {0.3, kShift * size.width, kShift * size.height, std::numbers::pi / 6, 0.9, 4};
}

double amount_of(Change change, double magnitude, const Strengths& full) {
  switch (change) {
    case Change::shear_x:
    case Change::shear_y: return full.shear * magnitude;
    case Change::translate_x: return std::trunc(full.shift_x * magnitude);
    case Change::translate_y: return std::trunc(full.shift_y * magnitude);
    case Change::rotate: return full.turn * magnitude;
    case Change::posterize: return 8 - std::rint(full.bits_lost * std::abs(magnitude));
    // A whole threshold must not be rounded up past its own level.
    case Change::solarize: return (255 * (1 - std::abs(magnitude))) - 1e-9;
    default: return 1 + (full.factor * magnitude);
  }
}

void make_change(ImagePlan& plan, Change change, double amount, const media::Sampling& sampling) {
  const Size size = plan.size();
  // At once, since fusing it with a resize would change what stored pipelines give.
  const auto move = [&](const media::Affine& map) {
    plan.redraw(size, [&](const media::Pixels& from, const media::Pixels& into) {
      media::warp(from, {map}, sampling, into);
    });
    plan.note({.kind = Move::Kind::warp, .size = size, .warp = {map}});
  };
  const auto adjust = [&](auto function, auto argument) {
    plan.edit_colors([&](const media::Pixels& pixels) { function(pixels, argument); });
  };
  switch (change) {
    case Change::identity: return;
    case Change::shear_x: return move({.xy = amount});
    case Change::shear_y: return move({.yx = amount});
    case Change::translate_x: return move({.x0 = amount});
    case Change::translate_y: return move({.y0 = amount});
    case Change::rotate: return move(rotation(size, amount));
    case Change::brightness: return adjust(media::adjust_brightness, amount);
    case Change::color: return adjust(media::adjust_saturation, amount);
    case Change::contrast: return adjust(media::adjust_contrast, amount);
    case Change::sharpness: return adjust(media::adjust_sharpness, amount);
    case Change::posterize: return adjust(media::posterize, static_cast<int>(amount));
    case Change::solarize: return adjust(media::solarize, amount);
    case Change::autocontrast: return plan.edit_colors(media::autocontrast);
    case Change::equalize: return plan.edit_colors(media::equalize);
    case Change::invert: return adjust(media::solarize, 0);
    case Change::solarize_add: return adjust(media::solarize_add, static_cast<int>(amount));
  }
}

}  // namespace feedline::image

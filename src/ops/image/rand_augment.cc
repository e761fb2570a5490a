#include <cmath>
#include <numbers>

#include "media/image/adjust.h"
#include "media/image/warp.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

using media::Affine;
using media::Pixels;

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
};
constexpr int kChanges = static_cast<int>(Change::equalize) + 1;

// What the full magnitude means, from the RandAugment paper as torchvision reads it.
constexpr double kMostShear = 0.3;
constexpr double kMostShift = 150.0 / 331.0;
constexpr double kMostTurn = std::numbers::pi / 6;
constexpr double kMostFactor = 0.9;
constexpr double kMostBitsLost = 4;

Affine rotation(Size size, double angle) {
  const double cos = std::cos(angle);
  const double sin = std::sin(angle);
  const double x = size.width / 2.0;
  const double y = size.height / 2.0;
  return {cos, -sin, x - (cos * x) + (sin * y), sin, cos, y - (sin * x) - (cos * y)};
}

class RandAugment final : public ImageOp {
 public:
  explicit RandAugment(RandAugmentOptions options) : options_(std::move(options)) {
    require(options_.num_ops >= 0, "num_ops must not be negative");
    require(options_.num_magnitude_bins > 1 && options_.magnitude >= 0 &&
                options_.magnitude < options_.num_magnitude_bins,
            "magnitude must be from 0 to num_magnitude_bins - 1, with at least 2 bins");
    require(options_.num_ops <= INT16_MAX, "num_ops is out of range: {}", options_.num_ops);
    check_fill(options_.fill);
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override { return require_color(input); }

  void edit(ImagePlan& plan, Random random) const override {
    plan.require_color();
    const double strength = options_.magnitude / (options_.num_magnitude_bins - 1.0);
    for (int i = 0; i < options_.num_ops; ++i) {
      const auto change = static_cast<Change>(random.below(kChanges));
      apply_change(plan, change, random.chance(0.5) ? -strength : strength);
    }
  }

 private:
  /// `amount` lies between -1 and 1.
  void apply_change(ImagePlan& plan, Change change, double amount) const {
    const Size size = plan.size();
    const auto move = [&](const Affine& map) {
      plan.redraw(size, [&](const Pixels& from, const Pixels& into) {
        media::warp(from, map, options_.interpolation, options_.fill, into);
      });
      plan.note({.kind = Move::Kind::warp, .size = size, .warp = map});
    };
    const auto adjust = [&](auto function, auto argument) {
      plan.edit_colors([&](const Pixels& pixels) { function(pixels, argument); });
    };
    const double factor = 1 + (kMostFactor * amount);
    switch (change) {
      case Change::identity: return;
      case Change::shear_x: return move({.xy = kMostShear * amount});
      case Change::shear_y: return move({.yx = kMostShear * amount});
      case Change::translate_x: return move({.x0 = std::trunc(kMostShift * size.width * amount)});
      case Change::translate_y: return move({.y0 = std::trunc(kMostShift * size.height * amount)});
      case Change::rotate: return move(rotation(size, kMostTurn * amount));
      case Change::brightness: return adjust(media::adjust_brightness, factor);
      case Change::color: return adjust(media::adjust_saturation, factor);
      case Change::contrast: return adjust(media::adjust_contrast, factor);
      case Change::sharpness: return adjust(media::adjust_sharpness, factor);
      case Change::posterize:
        return adjust(media::posterize,
                      8 - static_cast<int>(std::lrint(kMostBitsLost * std::abs(amount))));
      case Change::solarize: return adjust(media::solarize, 255 * (1 - std::abs(amount)));
      case Change::autocontrast: return plan.edit_colors(media::autocontrast);
      case Change::equalize: return plan.edit_colors(media::equalize);
    }
  }

  RandAugmentOptions options_;
};

}  // namespace

OpDefinition rand_augment_op() {
  using O = RandAugmentOptions;
  return {
      .name = "image.rand_augment",
      .summary = "Applies random changes, each drawn from RandAugment's fourteen.",
      .options = {{"num_ops", &O::num_ops, 2, "The number of changes."},
                  {"magnitude", &O::magnitude, 9,
                   "Their strength, from 0 to `num_magnitude_bins` - 1."},
                  {"num_magnitude_bins", &O::num_magnitude_bins, 31, "The number of strengths."},
                  interpolation_option(&O::interpolation, "nearest"),
                  fill_option(&O::fill, Value())},
      .factory = constructor<RandAugment, O>()};
}

OpPtr rand_augment(const RandAugmentOptions& options) {
  return rand_augment_op().create_from(options);
}

}  // namespace feedline::image

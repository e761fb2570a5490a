#include <algorithm>
#include <cmath>

#include "ops/image/augmentation.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

// timm has every change but the identity.
constexpr int kTimmChanges = static_cast<int>(Change::solarize_add);
constexpr double kTimmFullMagnitude = 10;

double timm_amount(Change change, double magnitude, Size size) {
  constexpr double kShift = 0.45;
  switch (change) {
    case Change::translate_x: return kShift * size.width * magnitude;
    case Change::translate_y: return kShift * size.height * magnitude;
    case Change::posterize: return 4 - std::trunc(4 * std::abs(magnitude));
    case Change::solarize: return 256 - std::trunc(256 * std::abs(magnitude));
    case Change::solarize_add: return std::trunc(110 * std::abs(magnitude));
    default: return amount_of(change, magnitude, Strengths::usual(size));
  }
}

class RandAugment final : public ImageOp {
 public:
  explicit RandAugment(RandAugmentOptions options)
      : options_(std::move(options)),
        is_timms_(options_.policy == RandAugmentOptions::Policy::timm),
        p_(options_.p.value_or(is_timms_ ? 0.5 : 1)) {
    require(options_.num_ops >= 0, "num_ops must not be negative");
    require(options_.num_magnitude_bins > 1 && options_.magnitude >= 0 &&
                options_.magnitude < options_.num_magnitude_bins,
            "magnitude must be from 0 to num_magnitude_bins - 1, with at least 2 bins");
    require(!is_timms_ || options_.magnitude <= kTimmFullMagnitude,
            "timm's magnitude is from 0 to 10, got {}", options_.magnitude);
    require(options_.magnitude_std == 0 || (is_timms_ && options_.magnitude_std > 0),
            "magnitude_std needs policy='timm', and must not be negative");
    require(options_.num_ops <= INT16_MAX, "num_ops is out of range: {}", options_.num_ops);
    check_probability(p_);
    using enum Interpolation;
    if (options_.interpolation.empty())
      options_.interpolation =
          is_timms_ ? Interpolations{bilinear, bicubic} : Interpolations{nearest};
    check_for_warps(options_.interpolation);
    if (options_.fill.empty()) options_.fill = {is_timms_ ? 128.0 : 0.0};
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override { return require_color(input); }

  void edit(ImagePlan& plan, Random random) const override {
    plan.require_color();
    for (int i = 0; i < options_.num_ops; ++i) {
      const auto change = static_cast<Change>(is_timms_ ? 1 + random.below(kTimmChanges)
                                                        : random.below(kUsualChanges));
      const double sign = random.chance(0.5) ? -1 : 1;
      // Stored states rest on the two draws above, so all others come from a fork.
      Random others = random.fork(i);
      if (!others.chance(p_)) continue;
      const double amount =
          is_timms_
              ? timm_amount(change, sign * draw_timm_magnitude(others), plan.size())
              : amount_of(change, sign * options_.magnitude / (options_.num_magnitude_bins - 1),
                          Strengths::usual(plan.size()));
      make_change(plan, change, amount,
                  {draw_interpolation(options_.interpolation, others), options_.fill, is_timms_});
    }
  }

 private:
  /// From 0 to 1.
  double draw_timm_magnitude(Random& random) const {
    const double level = std::isinf(options_.magnitude_std)
                             ? random.uniform(0, options_.magnitude)
                             : options_.magnitude + (options_.magnitude_std * random.normal());
    return std::clamp(level / kTimmFullMagnitude, 0.0, 1.0);
  }

  RandAugmentOptions options_;
  bool is_timms_;
  double p_;
};

}  // namespace

OpDefinition rand_augment_op() {
  using O = RandAugmentOptions;
  return {.name = "image.rand_augment",
          .summary = "Applies random changes, as RandAugment does.",
          .options =
              {{"num_ops", &O::num_ops, 2, "The number of changes that are drawn."},
               {"magnitude", &O::magnitude, 9,
                "Their strength, from 0 to `num_magnitude_bins` - 1, or for timm to 10."},
               {"num_magnitude_bins", &O::num_magnitude_bins, 31, "The number of strengths."},
               {"interpolation", &O::interpolation, Value(),
                "How a pixel is computed from those around it. From a list, one is drawn. By "
                "default \"nearest\"; for timm, \"bilinear\" or \"bicubic\"."},
               {"fill", &O::fill, Value(),
                "The value of new pixels: one for all channels, or one for each. By default 0; "
                "for timm, 128."},
               {"policy", &O::policy, "torchvision",
                "Whose changes and arithmetic. timm's are those of its \"inc1\", which grow with "
                "the magnitude.",
                choice<O::Policy>({"torchvision", "timm"})},
               {"magnitude_std", &O::magnitude_std, 0.0,
                "For timm: the deviation of noise on each change's magnitude. With infinity, "
                "that is uniform from 0 to `magnitude`."},
               {"p", &O::p, Value(),
                "The probability that a change is made once it is drawn. By default 1; for "
                "timm, 0.5."}},
          .positional = 5,
          .factory = constructor<RandAugment, O>()};
}

OpPtr rand_augment(const RandAugmentOptions& options) {
  return rand_augment_op().create_from(options);
}

}  // namespace feedline::image

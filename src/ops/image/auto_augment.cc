#include "ops/image/auto_augment_policies.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

class AutoAugment final : public ImageOp {
 public:
  explicit AutoAugment(AutoAugmentOptions options) : options_(std::move(options)) {
    check_for_warps(options_.interpolation);
    check_fill(options_.fill);
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override { return require_color(input); }

  void edit(ImagePlan& plan, Random random) const override {
    static constexpr std::array kTables = {&policies::kImageNetPolicy, &policies::kCifar10Policy,
                                           &policies::kSvhnPolicy};
    plan.require_color();
    const policies::PolicyTable& table = *kTables.at(static_cast<std::size_t>(options_.policy));
    const auto& [first, second] = table[random.below(std::ssize(table))];
    const media::Sampling sampling{draw_interpolation(options_.interpolation, random),
                                   options_.fill};
    for (const auto& [change, probability, magnitude] : {first, second}) {
      if (!random.chance(probability)) continue;
      const double strength = (random.chance(0.5) ? -magnitude : magnitude) / 9.0;
      make_change(plan, change, amount_of(change, strength, Strengths::usual(plan.size())),
                  sampling);
    }
  }

 private:
  AutoAugmentOptions options_;
};

}  // namespace

OpDefinition auto_augment_op() {
  using O = AutoAugmentOptions;
  return {.name = "image.auto_augment",
          .summary = "Applies one of the 25 pairs of changes that AutoAugment found for a dataset.",
          .options = {{"policy", &O::policy, "imagenet", "The dataset.",
                       choice<O::Policy>({"imagenet", "cifar10", "svhn"})},
                      interpolation_option(&O::interpolation, "nearest"),
                      fill_option(&O::fill, Value())},
          .factory = constructor<AutoAugment, O>()};
}

OpPtr auto_augment(const AutoAugmentOptions& options) {
  return auto_augment_op().create_from(options);
}

}  // namespace feedline::image

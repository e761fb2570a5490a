#include <numbers>

#include "ops/image/augmentation.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

constexpr Strengths kWideStrengths{0.99, 32, 32, 0.75 * std::numbers::pi, 0.99, 6};

class TrivialAugmentWide final : public ImageOp {
 public:
  explicit TrivialAugmentWide(TrivialAugmentWideOptions options) : options_(std::move(options)) {
    require(options_.num_magnitude_bins > 1, "num_magnitude_bins must be at least 2");
    check_for_warps(options_.interpolation);
    check_fill(options_.fill);
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override { return require_color(input); }

  void edit(ImagePlan& plan, Random random) const override {
    plan.require_color();
    const auto change = static_cast<Change>(random.below(kUsualChanges));
    const int bins = options_.num_magnitude_bins;
    const double strength = static_cast<double>(random.below(bins)) / (bins - 1);
    make_change(plan, change,
                amount_of(change, random.chance(0.5) ? -strength : strength, kWideStrengths),
                {draw_interpolation(options_.interpolation, random), options_.fill});
  }

 private:
  TrivialAugmentWideOptions options_;
};

}  // namespace

OpDefinition trivial_augment_wide_op() {
  using O = TrivialAugmentWideOptions;
  return {
      .name = "image.trivial_augment_wide",
      .summary = "Applies one of RandAugment's fourteen changes, at a random strength.",
      .options = {{"num_magnitude_bins", &O::num_magnitude_bins, 31, "The number of strengths."},
                  interpolation_option(&O::interpolation, "nearest"),
                  fill_option(&O::fill, Value())},
      .factory = constructor<TrivialAugmentWide, O>()};
}

OpPtr trivial_augment_wide(const TrivialAugmentWideOptions& options) {
  return trivial_augment_wide_op().create_from(options);
}

}  // namespace feedline::image

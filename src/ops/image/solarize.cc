#include "media/image/adjust.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

class Solarize final : public ImageOp {
 public:
  explicit Solarize(const SolarizeOptions& options) : options_(options) {
    require(options.threshold >= 0 && options.threshold <= 256,
            "threshold must be between 0 and 256, got {}", options.threshold);
    check_probability(options.p);
  }

  bool is_random() const override { return options_.p < 1; }
  Feature output(const Feature& input) const override { return require_color(input); }

  void edit(ImagePlan& plan, Random random) const override {
    if (!random.chance(options_.p)) return;
    plan.edit_colors(
        [&](const media::Pixels& pixels) { media::solarize(pixels, options_.threshold); });
  }

 private:
  SolarizeOptions options_;
};

}  // namespace

OpDefinition solarize_op() {
  using O = SolarizeOptions;
  return {.name = "image.solarize",
          .summary = "Inverts the bright levels.",
          .options = {{"threshold", &O::threshold, 128, "The lowest level that is inverted."},
                      probability_option(&O::p, 1.0)},
          .factory = constructor<Solarize, O>()};
}

OpPtr solarize(const SolarizeOptions& options) { return solarize_op().create_from(options); }

}  // namespace feedline::image

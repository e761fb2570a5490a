#include "media/image/adjust.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

class RandomGrayscale final : public ImageOp {
 public:
  explicit RandomGrayscale(const RandomGrayscaleOptions& options) : p_(options.p) {
    check_probability(p_);
  }

  bool is_random() const override { return true; }
  Feature output(const Feature& input) const override { return require_color(input); }

  void edit(ImagePlan& plan, Random random) const override {
    if (random.chance(p_))
      plan.edit_colors([](const media::Pixels& pixels) { media::adjust_saturation(pixels, 0); });
  }

 private:
  double p_;
};

}  // namespace

OpDefinition random_grayscale_op() {
  using O = RandomGrayscaleOptions;
  return {.name = "image.random_grayscale",
          .summary = "Takes the colour out at random, and keeps the number of channels.",
          .options = {probability_option(&O::p, 0.1)},
          .factory = constructor<RandomGrayscale, O>()};
}

OpPtr random_grayscale(const RandomGrayscaleOptions& options) {
  return random_grayscale_op().create_from(options);
}

}  // namespace feedline::image

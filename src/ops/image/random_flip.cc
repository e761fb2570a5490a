#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

class RandomFlip final : public ImageOp {
 public:
  explicit RandomFlip(const RandomFlipOptions& options) : options_(options) {
    check_probability(options.p);
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override {
    return {.moves = true, .mirrors = true};
  }
  Feature output(const Feature& input) const override { return require_interleaved(input); }

  void edit(ImagePlan& plan, Random random) const override {
    if (!random.chance(options_.p)) return;
    if (options_.vertical) {
      plan.flip_vertically();
    } else {
      plan.flip_horizontally();
    }
  }

 private:
  RandomFlipOptions options_;
};

}  // namespace

OpDefinition random_flip_op() {
  using O = RandomFlipOptions;
  return {.name = "image.random_flip",
          .summary = "Mirrors the image at random.",
          .options = {probability_option(&O::p, 0.5),
                      {"vertical", &O::vertical, false,
                       "Mirrors top to bottom instead of left to right."}},
          .factory = constructor<RandomFlip, O>()};
}

OpPtr random_flip(const RandomFlipOptions& options) {
  return random_flip_op().create_from(options);
}

}  // namespace feedline::image

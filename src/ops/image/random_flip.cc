#include "ops/image/op.h"

namespace feedline::image {
namespace {

class RandomFlip final : public ImageOp {
 public:
  explicit RandomFlip(const RandomFlipOptions& options) : options_(options) {
    check_probability(options.p);
  }

  std::string describe() const override {
    return fmt::format("random_flip(p={}{})", options_.p,
                       options_.vertical ? ", vertical=True" : "");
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

OpPtr random_flip(const RandomFlipOptions& options) {
  return std::make_shared<RandomFlip>(options);
}

}  // namespace feedline::image

#include "ops/image/op.h"
#include "ops/image/options.h"
#include "ops/image/resize.h"

namespace feedline::image {
namespace {

class RandomResize final : public ImageOp {
 public:
  explicit RandomResize(const RandomResizeOptions& options)
      : min_size_(options.min_size),
        max_size_(options.max_size),
        interpolations_(options.interpolation),
        antialias_(options.antialias) {
    check_interpolations(interpolations_);
    check_size("min_size", min_size_);
    require(min_size_ < max_size_, "min_size must be less than max_size, got {} and {}", min_size_,
            max_size_);
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true}; }
  Feature output(const Feature& input) const override {
    return with_size(require_interleaved(input), std::nullopt);
  }

  void edit(ImagePlan& plan, Random random) const override {
    const media::Filter filter{draw_interpolation(interpolations_, random), antialias_};
    plan.resize(with_shorter_side(plan.size(), min_size_ + random.below(max_size_ - min_size_)),
                filter);
  }

 private:
  int min_size_;
  int max_size_;
  Interpolations interpolations_;
  bool antialias_;
};

}  // namespace

OpDefinition random_resize_op() {
  using O = RandomResizeOptions;
  return {.name = "image.random_resize",
          .summary = "Resizes the shorter side to a random length.",
          .options = {{"min_size", &O::min_size, kRequired, "The least length."},
                      {"max_size", &O::max_size, kRequired, "One more than the greatest length."},
                      interpolation_option(&O::interpolation),
                      antialias_option(&O::antialias)},
          .factory = constructor<RandomResize, O>()};
}

OpPtr random_resize(const RandomResizeOptions& options) {
  return random_resize_op().create_from(options);
}

}  // namespace feedline::image

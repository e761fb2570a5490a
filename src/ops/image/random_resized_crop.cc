#include <algorithm>

#include "ops/image/options.h"
#include "ops/image/patch.h"

namespace feedline::image {
namespace {

class RandomResizedCrop final : public ImageOp {
 public:
  explicit RandomResizedCrop(const RandomResizedCropOptions& options)
      : options_(options),
        patches_(options.scale, options.ratio, PatchDistribution::Ratio::width_to_height) {
    check_size("size", options.size);
    check_interpolations(options.interpolation);
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override {
    return with_size(require_interleaved(input), options_.size);
  }

  void edit(ImagePlan& plan, Random random) const override {
    const Size size = plan.size();
    plan.crop(patches_.draw(size, size, random).value_or(largest_central(size)));
    plan.resize(options_.size,
                {draw_interpolation(options_.interpolation, random), options_.antialias});
  }

 private:
  media::Rect largest_central(Size size) const {
    const auto at_most = [](double wanted, int length) {
      return static_cast<int>(std::clamp<double>(std::rint(wanted), 1, length));
    };
    const int height = at_most(size.width / options_.ratio.low, size.height);
    const int width = at_most(size.height * options_.ratio.high, size.width);
    return {(size.height - height) / 2, (size.width - width) / 2, height, width};
  }

  RandomResizedCropOptions options_;
  PatchDistribution patches_;
};

}  // namespace

OpDefinition random_resized_crop_op() {
  using O = RandomResizedCropOptions;
  return {.name = "image.random_resized_crop",
          .summary = "Cuts out a rectangle of random area and shape, and resizes it.",
          .options = {{"size", &O::size, kRequired,
                       "The result's (height, width), or the side of a square."},
                      {"scale", &O::scale, Value::List{0.08, 1.0},
                       "The least and greatest share of the image's area."},
                      {"ratio", &O::ratio, Value::List{3.0 / 4, 4.0 / 3},
                       "The least and greatest ratio of width to height."},
                      interpolation_option(&O::interpolation),
                      antialias_option(&O::antialias)},
          .factory = constructor<RandomResizedCrop, O>()};
}

OpPtr random_resized_crop(const RandomResizedCropOptions& options) {
  return random_resized_crop_op().create_from(options);
}

}  // namespace feedline::image

#include <algorithm>

#include "ops/image/patch.h"

namespace feedline::image {
namespace {

class RandomResizedCrop final : public ImageOp {
 public:
  explicit RandomResizedCrop(const RandomResizedCropOptions& options)
      : options_(options),
        filter_{options.interpolation, options.antialias},
        patches_(options.scale, options.ratio, PatchDistribution::Ratio::width_to_height) {
    check_size("size", options.size);
  }

  std::string describe() const override {
    return fmt::format("random_resized_crop({}, scale={}, ratio={}, {})", show(options_.size),
                       show(options_.scale), show(options_.ratio), show(filter_));
  }
  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override {
    return with_size(require_interleaved(input), options_.size);
  }

  void edit(ImagePlan& plan, Random random) const override {
    const Size size = plan.size();
    plan.crop(patches_.draw(size, size, random).value_or(largest_central(size)));
    plan.resize(options_.size, filter_);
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
  media::Filter filter_;
  PatchDistribution patches_;
};

}  // namespace

OpPtr random_resized_crop(const RandomResizedCropOptions& options) {
  return std::make_shared<RandomResizedCrop>(options);
}

}  // namespace feedline::image

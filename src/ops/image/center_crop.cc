#include <cmath>

#include "ops/image/op.h"
#include "ops/image/options.h"
#include "ops/image/pad.h"

namespace feedline::image {
namespace {

class CenterCrop final : public ImageOp {
 public:
  explicit CenterCrop(const CenterCropOptions& options) : size_(options.size) {
    check_size("size", size_);
  }

  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override {
    return with_size(require_interleaved(input), size_);
  }

  void edit(ImagePlan& plan, Random /*random*/) const override {
    // torchvision rounds half a surplus to even, and half a shortfall down.
    const auto before = [](int growth) {
      return growth > 0 ? growth / 2 : static_cast<int>(std::lrint(growth / 2.0));
    };
    const int down = size_.height - plan.size().height;
    const int across = size_.width - plan.size().width;
    pad_image(plan, {before(across), before(down), across - before(across), down - before(down)});
  }

 private:
  Size size_;
};

}  // namespace

OpDefinition center_crop_op() {
  using O = CenterCropOptions;
  return {.name = "image.center_crop",
          .summary = "Cuts out the middle. An image that is too small is padded with zeros.",
          .options = {{"size", &O::size, kRequired,
                       "The result's (height, width), or the side of a square."}},
          .factory = constructor<CenterCrop, O>()};
}

OpPtr center_crop(const CenterCropOptions& options) {
  return center_crop_op().create_from(options);
}

}  // namespace feedline::image

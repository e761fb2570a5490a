#include <algorithm>
#include <cmath>

#include "ops/image/op.h"
#include "ops/image/pad.h"

namespace feedline::image {
namespace {

class CenterCrop final : public ImageOp {
 public:
  explicit CenterCrop(Size size) : size_(size) { check_size("size", size); }

  std::string describe() const override { return fmt::format("center_crop({})", show(size_)); }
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

class RandomCrop final : public ImageOp {
 public:
  explicit RandomCrop(RandomCropOptions options) : options_(std::move(options)) {
    check_size("size", options_.size);
    check_fill(options_.fill);
  }

  std::string describe() const override {
    return fmt::format("random_crop({}, padding={}, pad_if_needed={}, fill={}, padding_mode={})",
                       show(options_.size), show(options_.padding), show(options_.pad_if_needed),
                       show(options_.fill), show(options_.padding_mode));
  }
  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override {
    return with_size(require_interleaved(input), options_.size);
  }

  void edit(ImagePlan& plan, Random random) const override {
    const Size size = options_.size;
    Padding padding = options_.padding;
    if (options_.pad_if_needed) {
      grow_to_fit(plan.size().height, size.height, padding.top, padding.bottom);
      grow_to_fit(plan.size().width, size.width, padding.left, padding.right);
    }
    pad_image(plan, padding, options_.fill, options_.padding_mode);

    const Size room = plan.size();
    if (room.height < size.height || room.width < size.width) {
      fail<DataError>(
          "cannot crop {} from an image of {}: resize first, or pass pad_if_needed=True",
          show(size), show(room));
    }
    plan.crop({static_cast<int>(random.below(room.height - size.height + 1)),
               static_cast<int>(random.below(room.width - size.width + 1)), size.height,
               size.width});
  }

 private:
  /// Both sides get the whole shortfall, so that the image may land anywhere in the crop.
  static void grow_to_fit(int length, int wanted, int& before, int& after) {
    const int shortfall =
        std::max(0, wanted - checked_extent(std::int64_t{length} + before + after));
    before += shortfall;
    after += shortfall;
  }

  RandomCropOptions options_;
};

}  // namespace

OpPtr center_crop(const CenterCropOptions& options) {
  return std::make_shared<CenterCrop>(options.size);
}

OpPtr random_crop(const RandomCropOptions& options) {
  return std::make_shared<RandomCrop>(options);
}

}  // namespace feedline::image

#include <algorithm>

#include "ops/image/op.h"
#include "ops/image/options.h"
#include "ops/image/pad.h"

namespace feedline::image {
namespace {

class RandomCrop final : public ImageOp {
 public:
  explicit RandomCrop(RandomCropOptions options) : options_(std::move(options)) {
    check_size("size", options_.size);
    check_fill(options_.fill);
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

OpDefinition random_crop_op() {
  using O = RandomCropOptions;
  return {
      .name = "image.random_crop",
      .summary = "Cuts out a rectangle of a fixed size at a random place.",
      .options =
          {{"size", &O::size, kRequired, "The result's (height, width), or the side of a square."},
           {"padding", &O::padding, Value(),
            "A border to add first: one width, (left and right, top and bottom) or (left, top, "
            "right, bottom)."},
           {"pad_if_needed", &O::pad_if_needed, false,
            "Pads an image that is smaller than `size`, which otherwise is a data error."},
           fill_option(&O::fill),
           padding_mode_option(&O::padding_mode)},
      .factory = constructor<RandomCrop, O>()};
}

OpPtr random_crop(const RandomCropOptions& options) {
  return random_crop_op().create_from(options);
}

}  // namespace feedline::image

#include <algorithm>

#include "ops/annotations/points.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

// Without an overlap of 1 among the choices, no crop may ever fit.
constexpr int kMostOverlapsTried = 50;

double area_of(const Box& box) {
  return std::max(0.0, box[2] - box[0]) * std::max(0.0, box[3] - box[1]);
}

/// Whether the box has its centre in the crop, and that intersection over union with it.
bool overlaps(const Box& box, const media::Rect& rect, double least) {
  const Box crop = to_corners(
      {1.0 * rect.left, 1.0 * rect.top, 1.0 * rect.width, 1.0 * rect.height}, BoxFormat::xywh);
  const Box center = from_corners(box, BoxFormat::cxcywh);
  const double shared = area_of({std::max(box[0], crop[0]), std::max(box[1], crop[1]),
                                 std::min(box[2], crop[2]), std::min(box[3], crop[3])});
  return crop[0] < center[0] && center[0] < crop[2] && crop[1] < center[1] && center[1] < crop[3] &&
         shared / (area_of(box) + area_of(crop) - shared) >= least;
}

class RandomIouCrop final : public ImageOp {
 public:
  explicit RandomIouCrop(RandomIouCropOptions options) : options_(std::move(options)) {
    check_range("min_scale and max_scale", {options_.min_scale, options_.max_scale}, 0, 1);
    check_range("min_aspect_ratio and max_aspect_ratio",
                {options_.min_aspect_ratio, options_.max_aspect_ratio}, 0, 1e9);
    require(!options_.sampler_options.empty(), "sampler_options needs at least one value");
    require(options_.trials >= 1 && options_.trials <= INT16_MAX, "trials is out of range: {}",
            options_.trials);
  }

  bool is_random() const override { return true; }
  bool reads_boxes() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override {
    return with_size(require_interleaved(input), std::nullopt);
  }

  void edit(ImagePlan& plan, Random random) const override {
    const std::vector<Box> boxes = boxes_after(*plan.moves());
    for (int round = 0; round < kMostOverlapsTried && !boxes.empty(); ++round) {
      const double least =
          options_.sampler_options[random.below(std::ssize(options_.sampler_options))];
      for (int trial = 0; trial < options_.trials && least < 1; ++trial) {
        const std::optional<media::Rect> rect = draw(plan.size(), random);
        if (!rect ||
            std::ranges::none_of(boxes, [&](auto box) { return overlaps(box, *rect, least); }))
          continue;
        plan.crop(*rect);
        plan.moves()->list.back().needs_centers = true;
        return;
      }
      if (least >= 1) return;
    }
  }

 private:
  std::optional<media::Rect> draw(Size size, Random& random) const {
    const auto side = [&](int whole) {
      return static_cast<int>(whole * random.uniform(options_.min_scale, options_.max_scale));
    };
    const int width = side(size.width);
    const int height = side(size.height);
    if (std::min(width, height) == 0 || width < options_.min_aspect_ratio * height ||
        width > options_.max_aspect_ratio * height) {
      return std::nullopt;
    }
    return media::Rect{static_cast<int>((size.height - height) * random.uniform()),
                       static_cast<int>((size.width - width) * random.uniform()), height, width};
  }

  RandomIouCropOptions options_;
};

}  // namespace

OpDefinition random_iou_crop_op() {
  using O = RandomIouCropOptions;
  return {
      .name = "image.random_iou_crop",
      .summary =
          "Cuts out a random rectangle that overlaps one of the boxes, as SSD does.\n\n"
          "An object whose centre lies outside it leaves.",
      .options = {{"min_scale", &O::min_scale, 0.3, "Each side's least share of the image's."},
                  {"max_scale", &O::max_scale, 1.0, "Its greatest share."},
                  {"min_aspect_ratio", &O::min_aspect_ratio, 0.5,
                   "The least ratio of width to height."},
                  {"max_aspect_ratio", &O::max_aspect_ratio, 2.0, "The greatest."},
                  {"sampler_options", &O::sampler_options, Value(),
                   "Overlaps (intersection over union), of which one is drawn for a box to "
                   "reach. 1 leaves the image whole. By default 0, 0.1, 0.3, 0.5, 0.7, 0.9 and 1."},
                  {"trials", &O::trials, 40, "The crops that are tried for each overlap."}},
      .factory = constructor<RandomIouCrop, O>()};
}

OpPtr random_iou_crop(const RandomIouCropOptions& options) {
  return random_iou_crop_op().create_from(options);
}

}  // namespace feedline::image

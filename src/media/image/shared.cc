#include "media/image/shared.h"

namespace feedline::media {
namespace {

// A crop costs more than its share of the pixels, but stays in the processor's cache.
constexpr double kCostOfWhole = 1.2;

class SharedImage final : public Image {
 public:
  SharedImage(std::unique_ptr<Image> image, Bytes file, std::shared_ptr<SharedDecodes> shared)
      : image_(std::move(image)), file_(file), shared_(std::move(shared)) {}

  Header header() const override { return image_->header(); }

  Region region(const Rect& rect, int reduction) override {
    if (reduction > 1) return image_->region(rect, reduction);
    Tensor& whole = shared_->images[file_.data()];
    if (!whole && shared_->views * cost_of(rect) < kCostOfWhole) return image_->region(rect, 1);
    if (!whole) whole = image_->region(Rect::of(header().size), 1).storage;
    return {Pixels::of(whole).cropped(rect), whole};
  }

 private:
  /// As a share of the whole image's.
  double cost_of(const Rect& rect) const {
    const Header all = header();
    return all.seeks ? 1.0 * rect.height * rect.width / all.size.height / all.size.width : 1;
  }

  std::unique_ptr<Image> image_;
  Bytes file_;
  std::shared_ptr<SharedDecodes> shared_;
};

}  // namespace

std::unique_ptr<Image> share_with_views(std::unique_ptr<Image> image, Bytes file,
                                        std::shared_ptr<SharedDecodes> shared) {
  return std::make_unique<SharedImage>(std::move(image), file, std::move(shared));
}

}  // namespace feedline::media

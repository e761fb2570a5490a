#include <algorithm>

#include "ops/image/op.h"

namespace feedline::image {
namespace {

/// Rounds down, as torchvision does.
Size with_shorter_side(Size size, std::int64_t shorter, std::optional<int> max_size = {}) {
  std::int64_t longer =
      shorter * std::max(size.height, size.width) / std::min(size.height, size.width);
  if (max_size && longer > *max_size) {
    shorter = std::max<std::int64_t>(1, *max_size * shorter / longer);
    longer = *max_size;
  }
  const Size wide(checked_extent(shorter), checked_extent(longer));
  return size.height <= size.width ? wide : Size(wide.width, wide.height);
}

class Resize final : public ImageOp {
 public:
  explicit Resize(const ResizeOptions& options)
      : size_(options.size.value_or(options.shorter.value_or(0))),
        keeps_aspect_(options.shorter.has_value()),
        max_size_(options.max_size),
        filter_{options.interpolation, options.antialias} {
    require(options.size.has_value() != keeps_aspect_, "give either size or shorter");
    check_size("size", size_);
    require(!max_size_ || (keeps_aspect_ && *max_size_ > size_.height),
            "max_size needs a size that is the shorter side, and must be greater than it");
  }

  std::string describe() const override {
    return fmt::format("resize({}{}, {})",
                       keeps_aspect_ ? std::to_string(size_.height) : show(size_),
                       max_size_ ? fmt::format(", max_size={}", *max_size_) : "", show(filter_));
  }

  Motion motion(const Feature& /*input*/) const override { return {.moves = true}; }
  Feature output(const Feature& input) const override {
    const Feature image = require_interleaved(input);
    if (!keeps_aspect_) return with_size(image, size_);
    const std::optional<Size> before = size_of(image);
    return with_size(image, before ? std::optional(target(*before)) : std::nullopt);
  }

  void edit(ImagePlan& plan, Random /*random*/) const override {
    plan.resize(target(plan.size()), filter_);
  }

 private:
  Size target(Size before) const {
    return keeps_aspect_ ? with_shorter_side(before, size_.height, max_size_) : size_;
  }

  Size size_;
  bool keeps_aspect_;
  std::optional<int> max_size_;
  media::Filter filter_;
};

class RandomResize final : public ImageOp {
 public:
  explicit RandomResize(const RandomResizeOptions& options)
      : min_size_(options.min_size),
        max_size_(options.max_size),
        filter_{options.interpolation, options.antialias} {
    check_size("min_size", min_size_);
    require(min_size_ < max_size_, "min_size must be less than max_size, got {} and {}", min_size_,
            max_size_);
  }

  std::string describe() const override {
    return fmt::format("random_resize({}, {}, {})", min_size_, max_size_, show(filter_));
  }
  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true}; }
  Feature output(const Feature& input) const override {
    return with_size(require_interleaved(input), std::nullopt);
  }

  void edit(ImagePlan& plan, Random random) const override {
    plan.resize(with_shorter_side(plan.size(), min_size_ + random.below(max_size_ - min_size_)),
                filter_);
  }

 private:
  int min_size_;
  int max_size_;
  media::Filter filter_;
};

}  // namespace

OpPtr resize(const ResizeOptions& options) { return std::make_shared<Resize>(options); }

OpPtr random_resize(const RandomResizeOptions& options) {
  return std::make_shared<RandomResize>(options);
}

}  // namespace feedline::image

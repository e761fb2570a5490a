#include "ops/image/resize.h"

#include <algorithm>

#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

/// As torchvision has them: `ResizeOptions` has a member for each of the two meanings of `size`.
struct ResizeArguments {
  std::vector<int> size;
  Interpolations interpolation;
  std::optional<int> max_size;
  bool antialias;
};

class Resize final : public ImageOp {
 public:
  explicit Resize(const ResizeArguments& options)
      : size_(conversion(Of<Size>()).read("size", options.size)),
        keeps_aspect_(options.size.size() == 1),
        max_size_(options.max_size),
        interpolations_(options.interpolation),
        antialias_(options.antialias) {
    check_interpolations(interpolations_);
    check_size("size", size_);
    require(!max_size_ || (keeps_aspect_ && *max_size_ > size_.height),
            "max_size needs a size that is the shorter side, and must be greater than it");
  }

  bool is_random() const override { return interpolations_.size() > 1; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true}; }
  Feature output(const Feature& input) const override {
    const Feature image = require_interleaved(input);
    if (!keeps_aspect_) return with_size(image, size_);
    const std::optional<Size> before = size_of(image);
    return with_size(image, before ? std::optional(target(*before)) : std::nullopt);
  }

  void edit(ImagePlan& plan, Random random) const override {
    plan.resize(target(plan.size()), {draw_interpolation(interpolations_, random), antialias_});
  }

 private:
  Size target(Size before) const {
    return keeps_aspect_ ? with_shorter_side(before, size_.height, max_size_) : size_;
  }

  Size size_;
  bool keeps_aspect_;
  std::optional<int> max_size_;
  Interpolations interpolations_;
  bool antialias_;
};

}  // namespace

Size with_shorter_side(Size size, std::int64_t shorter, std::optional<int> max_size) {
  std::int64_t longer =
      shorter * std::max(size.height, size.width) / std::min(size.height, size.width);
  if (max_size && longer > *max_size) {
    shorter = std::max<std::int64_t>(1, *max_size * shorter / longer);
    longer = *max_size;
  }
  const Size wide(checked_extent(shorter), checked_extent(longer));
  return size.height <= size.width ? wide : Size(wide.width, wide.height);
}

OpDefinition resize_op() {
  using O = ResizeArguments;
  return {.name = "image.resize",
          .summary = "Resizes to a fixed size, or so that the shorter side has a fixed length.",
          .options = {{"size", &O::size, kRequired,
                       "The result's (height, width), or one integer for its shorter side."},
                      interpolation_option(&O::interpolation),
                      {"max_size", &O::max_size, Value(),
                       "A limit on the longer side, if `size` is the shorter side."},
                      antialias_option(&O::antialias)},
          .factory = constructor<Resize, O>()};
}

OpPtr resize(const ResizeOptions& options) {
  require(options.size.has_value() != options.shorter.has_value(), "give either size or shorter");
  const std::vector<int> size = options.size
                                    ? std::vector{options.size->height, options.size->width}
                                    : std::vector{options.shorter.value_or(0)};
  return resize_op().create_from(
      ResizeArguments{size, options.interpolation, options.max_size, options.antialias});
}

}  // namespace feedline::image

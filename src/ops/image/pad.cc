#include "ops/image/pad.h"

#include <algorithm>

#include "media/image/pad.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

Size padded(Size size, const Padding& padding) {
  return {checked_extent(std::int64_t{size.height} + padding.top + padding.bottom),
          checked_extent(std::int64_t{size.width} + padding.left + padding.right)};
}

class Pad final : public ImageOp {
 public:
  explicit Pad(PadOptions options) : options_(std::move(options)) { check_fill(options_.fill); }

  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override {
    const Feature image = require_interleaved(input);
    const std::optional<Size> before = size_of(image);
    return with_size(image,
                     before ? std::optional(padded(*before, options_.padding)) : std::nullopt);
  }

  void edit(ImagePlan& plan, Random /*random*/) const override {
    pad_image(plan, options_.padding, options_.fill, options_.padding_mode);
  }

 private:
  PadOptions options_;
};

}  // namespace

void pad_image(ImagePlan& plan, const Padding& padding, const Fill& fill, PaddingMode mode) {
  const Padding cut{std::min(padding.left, 0), std::min(padding.top, 0), std::min(padding.right, 0),
                    std::min(padding.bottom, 0)};
  const Size result = padded(plan.size(), padding);
  const Size kept = padded(plan.size(), cut);
  plan.crop({-cut.top, -cut.left, kept.height, kept.width});
  if (kept == result) return;
  plan.redraw(result, [&](const media::Pixels& from, const media::Pixels& into) {
    media::pad(from, padding.top - cut.top, padding.left - cut.left, mode, fill, into);
  });
  plan.note({Move::Kind::shift, result, padding.top - cut.top, padding.left - cut.left, mode});
}

OpDefinition pad_op() {
  using O = PadOptions;
  return {
      .name = "image.pad",
      .summary = "Adds a border.",
      .options = {{"padding", &O::padding, kRequired,
                   "The border: one width, (left and right, top and bottom) or (left, top, right, "
                   "bottom). A negative side is cut off."},
                  fill_option(&O::fill),
                  padding_mode_option(&O::padding_mode)},
      .factory = constructor<Pad, O>()};
}

OpPtr pad(const PadOptions& options) { return pad_op().create_from(options); }

}  // namespace feedline::image

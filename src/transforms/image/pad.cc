#include "transforms/image/pad.h"

#include <algorithm>

#include "media/image/pad.h"
#include "transforms/image/op.h"

namespace feedline::image {
namespace {

Size padded(Size size, const Padding& padding) {
  return {checked_extent(std::int64_t{size.height} + padding.top + padding.bottom),
          checked_extent(std::int64_t{size.width} + padding.left + padding.right)};
}

class Pad final : public ImageOp {
 public:
  explicit Pad(PadOptions options) : options_(std::move(options)) { check_fill(options_.fill); }

  std::string describe() const override {
    return fmt::format("pad({}, fill={}, padding_mode={})", show(options_.padding),
                       show(options_.fill), show(options_.padding_mode));
  }

  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override {
    const Feature picture = require_interleaved(input);
    const std::optional<Size> before = size_of(picture);
    return with_size(picture,
                     before ? std::optional(padded(*before, options_.padding)) : std::nullopt);
  }

  void edit(Canvas& canvas, Random /*random*/) const override {
    pad_canvas(canvas, options_.padding, options_.fill, options_.padding_mode);
  }

 private:
  PadOptions options_;
};

}  // namespace

void pad_canvas(Canvas& canvas, const Padding& padding, const Fill& fill, PaddingMode mode) {
  const Padding cut{std::min(padding.left, 0), std::min(padding.top, 0), std::min(padding.right, 0),
                    std::min(padding.bottom, 0)};
  const Size result = padded(canvas.size(), padding);
  const Size kept = padded(canvas.size(), cut);
  canvas.crop({-cut.top, -cut.left, kept.height, kept.width});
  if (kept == result) return;
  canvas.redraw(result, [&](const media::Pixels& from, const media::Pixels& into) {
    media::pad(from, padding.top - cut.top, padding.left - cut.left, mode, fill, into);
  });
  canvas.note({Move::Kind::shift, result, padding.top - cut.top, padding.left - cut.left, mode});
}

OpPtr pad(const PadOptions& options) { return std::make_shared<Pad>(options); }

}  // namespace feedline::image

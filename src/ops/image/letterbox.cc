#include "ops/image/letterbox.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

/// `size` scaled to the largest that fits in `frame`, and rounded as YOLO does.
Size fitted_into(Size size, Size frame) {
  const double scale = std::min(1.0 * frame.height / size.height, 1.0 * frame.width / size.width);
  const auto scaled = [&](int side) {
    return std::max(1, static_cast<int>(std::rint(side * scale)));
  };
  return {scaled(size.height), scaled(size.width)};
}

class FitInto final : public ImageOp {
 public:
  explicit FitInto(Size frame) : frame_(frame) { check_size("tile_size", frame); }

  std::string describe() const override { return fmt::format("scale to fit in {}", show(frame_)); }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true}; }
  Feature output(const Feature& input) const override {
    return with_size(require_interleaved(input), std::nullopt);
  }
  void edit(ImagePlan& plan, Random /*random*/) const override {
    plan.resize(fitted_into(plan.size(), frame_), {Interpolation::bilinear, true});
  }

 private:
  Size frame_;
};

class Letterbox final : public ImageOp {
 public:
  explicit Letterbox(LetterboxOptions options) : options_(std::move(options)) {
    check_size("size", options_.size);
    check_fill(options_.fill);
    check_interpolations(options_.interpolation);
  }

  bool is_random() const override { return options_.interpolation.size() > 1; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true}; }
  Feature output(const Feature& input) const override {
    return with_size(require_interleaved(input), options_.size);
  }

  void edit(ImagePlan& plan, Random random) const override {
    const Size frame = options_.size;
    const Size fitted = fitted_into(plan.size(), frame);
    plan.resize(fitted, {draw_interpolation(options_.interpolation, random), options_.antialias});
    plan.place((frame.height - fitted.height) / 2, (frame.width - fitted.width) / 2, frame,
               options_.fill);
  }

 private:
  LetterboxOptions options_;
};

}  // namespace

OpPtr fit_into(Size frame) { return std::make_shared<FitInto>(frame); }

OpDefinition letterbox_op() {
  using O = LetterboxOptions;
  return {.name = "image.letterbox",
          .summary = "Scales the image to fit in a size, and pads it evenly, as YOLO does.",
          .options = {{"size", &O::size, kRequired,
                       "The result's (height, width), or the side of a square."},
                      fill_option(&O::fill, 114),
                      interpolation_option(&O::interpolation),
                      antialias_option(&O::antialias)},
          .factory = constructor<Letterbox, O>()};
}

OpPtr letterbox(const LetterboxOptions& options) { return letterbox_op().create_from(options); }

}  // namespace feedline::image

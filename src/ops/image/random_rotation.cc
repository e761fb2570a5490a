#include <algorithm>
#include <array>
#include <cmath>

#include "ops/image/affine.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

/// The whole pixels that the mapped corners of an image span.
Size expanded(Size size, const media::Projective& map) {
  constexpr double kTolerance = 1e-4;
  const double width = size.width;
  const double height = size.height;
  const std::array corners = {map({0, 0}), map({width, 0}), map({0, height}), map({width, height})};
  const auto span = [&](double media::Point::* axis) {
    const auto [low, high] = std::ranges::minmax(corners, {}, axis);
    const double pixels = std::ceil(high.*axis - kTolerance) - std::floor(low.*axis + kTolerance);
    return checked_extent(static_cast<std::int64_t>(std::min(pixels, 0x1p40)));
  };
  return {span(&media::Point::y), span(&media::Point::x)};
}

class RandomRotation final : public ImageOp {
 public:
  explicit RandomRotation(RandomRotationOptions options) : options_(std::move(options)) {
    check_range("degrees", options_.degrees, -1e6, 1e6);
    check_for_warps(options_.interpolation);
    check_center(options_.center);
    check_fill(options_.fill);
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override {
    const Feature image = require_interleaved(input);
    return options_.expand ? with_size(image, std::nullopt) : image;
  }

  void edit(ImagePlan& plan, Random random) const override {
    const Size size = plan.size();
    const double angle = random.uniform(options_.degrees.low, options_.degrees.high);
    const media::Projective map = AffineChange{-angle}.map(center_of(size, options_.center));
    Size result = options_.expand ? expanded(size, map) : size;
    if (options_.expand && std::abs(std::fmod(angle, 180)) == 90)
      result = {size.width, size.height};
    const media::Projective centering =
        media::shift_by((size.width - result.width) / 2.0, (size.height - result.height) / 2.0);
    plan.warp(map.after(centering), result,
              {draw_interpolation(options_.interpolation, random), options_.fill});
  }

 private:
  RandomRotationOptions options_;
};

}  // namespace

OpDefinition random_rotation_op() {
  using O = RandomRotationOptions;
  return {
      .name = "image.random_rotation",
      .summary = "Turns by a random angle.",
      .options = {{"degrees", &O::degrees, kRequired,
                   "The least and greatest counter-clockwise angle, or one bound for both ways.",
                   angles()},
                  interpolation_option(&O::interpolation, "nearest"),
                  {"expand", &O::expand, false,
                   "Makes the result large enough for the whole image."},
                  center_option(&O::center),
                  fill_option(&O::fill)},
      .factory = constructor<RandomRotation, O>()};
}

OpPtr random_rotation(const RandomRotationOptions& options) {
  return random_rotation_op().create_from(options);
}

}  // namespace feedline::image

#include <algorithm>
#include <array>

#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

using Corners = std::array<media::Point, 4>;

constexpr int kMostOutlinesTried = 10;

class RandomPerspective final : public ImageOp {
 public:
  explicit RandomPerspective(RandomPerspectiveOptions options) : options_(std::move(options)) {
    require(options_.distortion_scale >= 0 && options_.distortion_scale <= 1,
            "distortion_scale must be between 0 and 1, got {}", options_.distortion_scale);
    check_probability(options_.p);
    check_for_warps(options_.interpolation);
    check_fill(options_.fill);
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override { return require_interleaved(input); }

  void edit(ImagePlan& plan, Random random) const override {
    const Size size = plan.size();
    if (!random.chance(options_.p) || std::min(size.height, size.width) < 2) return;
    const media::Projective to_square =
        media::scale_by(1.0 / (size.width - 1), 1.0 / (size.height - 1));
    const double width = size.width;
    const double height = size.height;
    const Corners whole = {{{0, 0}, {width, 0}, {width, height}, {0, height}}};
    for (int tries = 0; tries < kMostOutlinesTried; ++tries) {
      const media::Projective forward =
          media::Projective::from_square(draw_corners(size, random)).after(to_square);
      // An outline that is not convex would take a part of the image through infinity.
      if (!std::ranges::all_of(whole, [&](auto corner) { return forward.depth(corner) > 1e-3; }))
        continue;
      return plan.warp(forward.inverse(), size,
                       {draw_interpolation(options_.interpolation, random), options_.fill});
    }
  }

 private:
  Corners draw_corners(Size size, Random& random) const {
    const auto near = [&](int side) {
      const int half = side / 2;
      return static_cast<double>(
          random.below(static_cast<int>(options_.distortion_scale * half) + 1));
    };
    const auto far = [&](int side) { return side - 1 - near(side); };
    return {{{near(size.width), near(size.height)},
             {far(size.width), near(size.height)},
             {far(size.width), far(size.height)},
             {near(size.width), far(size.height)}}};
  }

  RandomPerspectiveOptions options_;
};

}  // namespace

OpDefinition random_perspective_op() {
  using O = RandomPerspectiveOptions;
  return {.name = "image.random_perspective",
          .summary = "Moves the four corners inward at random, and the image with them.",
          .options = {{"distortion_scale", &O::distortion_scale, 0.5,
                       "How far each corner may move, from 0 to 1, which reaches the centre."},
                      probability_option(&O::p, 0.5),
                      interpolation_option(&O::interpolation),
                      fill_option(&O::fill)},
          .factory = constructor<RandomPerspective, O>()};
}

OpPtr random_perspective(const RandomPerspectiveOptions& options) {
  return random_perspective_op().create_from(options);
}

}  // namespace feedline::image

#include <algorithm>
#include <cmath>

#include "ops/image/affine.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

class RandomAffine final : public ImageOp {
 public:
  explicit RandomAffine(RandomAffineOptions options) : options_(std::move(options)) {
    check_range("degrees", options_.degrees, -1e6, 1e6);
    std::vector<double>& shifts = options_.translate;
    require((shifts.empty() || shifts.size() == 2) &&
                std::ranges::all_of(shifts, [](double share) { return share >= 0 && share <= 1; }),
            "translate must be two numbers between 0 and 1");
    shifts.resize(2);
    check_range("scale", options_.scale, 1e-6, 1e6);
    std::vector<double>& shear = options_.shear;
    require(shear.size() <= 2 || shear.size() == 4, "shear must be 1, 2 or 4 numbers");
    if (shear.size() == 1) shear = {-shear[0], shear[0]};
    shear.resize(4);
    for (const int axis : {0, 2}) check_range("shear", {shear[axis], shear[axis + 1]}, -89.9, 89.9);
    check_for_warps(options_.interpolation);
    check_fill(options_.fill);
    check_center(options_.center);
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true, .crops = true}; }
  Feature output(const Feature& input) const override { return require_interleaved(input); }

  void edit(ImagePlan& plan, Random random) const override {
    const Size size = plan.size();
    const auto shift = [&](double most) { return std::rint(random.uniform(-most, most)); };
    const std::vector<double>& shear = options_.shear;
    const AffineChange change{
        random.uniform(options_.degrees.low, options_.degrees.high),
        {shift(options_.translate[0] * size.width), shift(options_.translate[1] * size.height)},
        random.uniform(options_.scale.low, options_.scale.high),
        {random.uniform(shear[0], shear[1]), random.uniform(shear[2], shear[3])}};
    plan.warp(change.map(center_of(size, options_.center)), size,
              {draw_interpolation(options_.interpolation, random), options_.fill});
  }

 private:
  RandomAffineOptions options_;
};

}  // namespace

OpDefinition random_affine_op() {
  using O = RandomAffineOptions;
  return {
      .name = "image.random_affine",
      .summary = "Turns, shifts, scales and shears by random amounts. The size stays.",
      .options = {{"degrees", &O::degrees, kRequired,
                   "The least and greatest clockwise angle, or one bound for both ways.", angles()},
                  {"translate", &O::translate, Value(),
                   "The greatest shifts across and down, as fractions of the sides."},
                  {"scale", &O::scale, Value(), "The least and greatest factor."},
                  {"shear", &O::shear, Value(),
                   "In degrees: a bound along x, a range along x, or ranges along x and y."},
                  interpolation_option(&O::interpolation, "nearest"),
                  fill_option(&O::fill),
                  center_option(&O::center)},
      .factory = constructor<RandomAffine, O>()};
}

OpPtr random_affine(const RandomAffineOptions& options) {
  return random_affine_op().create_from(options);
}

}  // namespace feedline::image

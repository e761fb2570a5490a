#include "ops/image/op.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ops/image/step.h"

namespace feedline {
namespace {

constexpr int kLongestArgument = 1 << 24;
constexpr std::int64_t kLongestExtent = 1 << 30;

class ImageOpStep final : public ImageStep {
 public:
  ImageOpStep(const ImageOp& op, const OpSite& site)
      : ImageStep(op, site, op.is_final()), op_(op) {}

  bool shares_work() const override { return op_.decodes(); }

 private:
  void edit(ImagePlan& plan, Random random) const override { op_.edit(plan, random); }

  const ImageOp& op_;
};

}  // namespace

void ImageOp::apply(const Tensor& input, Random random, Slot& output) const {
  apply_by_step(*this, input, random, output);
}

StepPtr ImageOp::step(const OpSite& site) const {
  return std::make_shared<ImageOpStep>(*this, site);
}

void check_probability(double p) {
  require(p >= 0 && p <= 1, "p must be between 0 and 1, got {}", p);
}

void check_size(std::string_view name, image::Size size) {
  require(std::min(size.height, size.width) > 0 &&
              std::max(size.height, size.width) <= kLongestArgument,
          "{} must be between 1 and {}, got {}", name, kLongestArgument, show(size));
}

void check_range(std::string_view name, image::Range range, double lowest, double highest) {
  require(lowest <= range.low && range.low <= range.high && range.high <= highest &&
              std::isfinite(range.high),
          "{} must be (low, high) between {:g} and {:g}, got ({}, {})", name, lowest, highest,
          range.low, range.high);
}

void check_fill(const image::Fill& fill) {
  require(!fill.empty(), "fill needs at least one value");
}

void check_interpolations(const image::Interpolations& choices) {
  require(!choices.empty(), "interpolation needs at least one value");
}

void check_for_warps(const image::Interpolations& choices) {
  check_interpolations(choices);
  require(std::ranges::count(choices, image::Interpolation::lanczos) == 0,
          "only resizes take the interpolation 'lanczos'");
}

image::Interpolation draw_interpolation(const image::Interpolations& choices,
                                        const Random& random) {
  if (choices.size() == 1) return choices[0];
  return choices[random.fork_named("interpolation").below(std::ssize(choices))];
}

int checked_extent(std::int64_t extent) {
  if (extent <= 0 || extent > kLongestExtent)
    fail<DataError>("a side would be {} pixels long", extent);
  return static_cast<int>(extent);
}

std::string show(image::Size size) { return fmt::format("({}, {})", size.height, size.width); }

}  // namespace feedline

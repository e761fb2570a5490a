#include <algorithm>
#include <limits>

#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

constexpr int kWidestKernel = 1023;

class GaussianBlur final : public ImageOp {
 public:
  explicit GaussianBlur(const GaussianBlurOptions& options) : options_(options) {
    const Size kernel = options.kernel_size;
    require(kernel.height % 2 == 1 && kernel.width % 2 == 1 &&
                std::max(kernel.height, kernel.width) <= kWidestKernel,
            "kernel_size must be odd, and between 1 and {}", kWidestKernel);
    check_range("sigma", options.sigma, 1e-9, std::numeric_limits<double>::infinity());
  }

  bool is_random() const override { return options_.sigma.low != options_.sigma.high; }
  Feature output(const Feature& input) const override { return require_interleaved(input); }

  void edit(ImagePlan& plan, Random random) const override {
    const double sigma = random.uniform(options_.sigma.low, options_.sigma.high);
    plan.redraw(plan.size(), [&](const media::Pixels& from, const media::Pixels& into) {
      media::resample(from, media::gaussian_taps(from.height, options_.kernel_size.height, sigma),
                      media::gaussian_taps(from.width, options_.kernel_size.width, sigma),
                      {reinterpret_cast<std::byte*>(into.data), into.dtype});
    });
  }

 private:
  GaussianBlurOptions options_;
};

/// torchvision gives a kernel's width before its height.
Conversion<Size> width_first() {
  const Conversion<Size> size = conversion(Of<Size>());
  const auto swapped = [](Size sides) { return Size(sides.width, sides.height); };
  return {
      size.type,
      [=](std::string_view name, const Argument& given) { return swapped(size.read(name, given)); },
      [=](Size kernel) { return size.write(swapped(kernel)); }};
}

}  // namespace

OpDefinition gaussian_blur_op() {
  using O = GaussianBlurOptions;
  return {
      .name = "image.gaussian_blur",
      .summary = "Blurs with a Gaussian of random width.",
      .options = {{"kernel_size", &O::kernel_size, kRequired,
                   "The kernel's side, or its (width, height). Each is odd, and at most 1,023.",
                   width_first()},
                  {"sigma", &O::sigma, Value::List{0.1, 2.0},
                   "The standard deviation in pixels, or the (low, high) from which it is drawn."}},
      .factory = constructor<GaussianBlur, O>()};
}

OpPtr gaussian_blur(const GaussianBlurOptions& options) {
  return gaussian_blur_op().create_from(options);
}

}  // namespace feedline::image

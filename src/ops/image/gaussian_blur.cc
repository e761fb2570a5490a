#include <algorithm>
#include <limits>

#include "ops/image/op.h"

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

  std::string describe() const override {
    // torchvision gives a kernel's width first.
    return fmt::format("gaussian_blur(({}, {}), sigma={})", options_.kernel_size.width,
                       options_.kernel_size.height, show(options_.sigma));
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

}  // namespace

OpPtr gaussian_blur(const GaussianBlurOptions& options) {
  return std::make_shared<GaussianBlur>(options);
}

}  // namespace feedline::image

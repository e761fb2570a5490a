#include <array>
#include <limits>

#include "core/permutation.h"
#include "media/image/adjust.h"
#include "ops/image/op.h"

namespace feedline::image {
namespace {

using media::Pixels;

class ColorOp : public ImageOp {
 public:
  bool is_random() const override { return true; }
  Feature output(const Feature& input) const override { return require_color(input); }
};

class ColorJitter final : public ColorOp {
 public:
  explicit ColorJitter(const ColorJitterOptions& options) : options_(options) {
    constexpr double kAny = std::numeric_limits<double>::infinity();
    check_range("brightness", options.brightness, 0, kAny);
    check_range("contrast", options.contrast, 0, kAny);
    check_range("saturation", options.saturation, 0, kAny);
    check_range("hue", options.hue, -0.5, 0.5);
  }

  std::string describe() const override {
    return fmt::format("color_jitter(brightness={}, contrast={}, saturation={}, hue={})",
                       show(options_.brightness), show(options_.contrast),
                       show(options_.saturation), show(options_.hue));
  }

  void edit(ImagePlan& plan, Random random) const override {
    struct Step {
      void (*adjust)(const Pixels&, double);
      double amount;
      double neutral;
    };
    const auto draw = [&](Range range) { return random.uniform(range.low, range.high); };
    std::array<Step, 4> steps = {{{media::adjust_brightness, draw(options_.brightness), 1},
                                  {media::adjust_contrast, draw(options_.contrast), 1},
                                  {media::adjust_saturation, draw(options_.saturation), 1},
                                  {media::adjust_hue, draw(options_.hue), 0}}};
    shuffle(std::span<Step>(steps), random);
    plan.edit_colors([&](const Pixels& pixels) {
      for (const Step& step : steps) {
        if (step.amount != step.neutral) step.adjust(pixels, step.amount);
      }
    });
  }

 private:
  ColorJitterOptions options_;
};

class RandomGrayscale final : public ColorOp {
 public:
  explicit RandomGrayscale(double p) : p_(p) { check_probability(p); }

  std::string describe() const override { return fmt::format("random_grayscale(p={})", p_); }

  void edit(ImagePlan& plan, Random random) const override {
    if (random.chance(p_))
      plan.edit_colors([](const Pixels& pixels) { media::adjust_saturation(pixels, 0); });
  }

 private:
  double p_;
};

class Solarize final : public ColorOp {
 public:
  explicit Solarize(const SolarizeOptions& options) : options_(options) {
    require(options.threshold >= 0 && options.threshold <= 256,
            "threshold must be between 0 and 256, got {}", options.threshold);
    check_probability(options.p);
  }

  std::string describe() const override {
    return fmt::format("solarize({}, p={})", options_.threshold, options_.p);
  }
  bool is_random() const override { return options_.p < 1; }

  void edit(ImagePlan& plan, Random random) const override {
    if (!random.chance(options_.p)) return;
    plan.edit_colors([&](const Pixels& pixels) { media::solarize(pixels, options_.threshold); });
  }

 private:
  SolarizeOptions options_;
};

}  // namespace

OpPtr color_jitter(const ColorJitterOptions& options) {
  return std::make_shared<ColorJitter>(options);
}

OpPtr random_grayscale(const RandomGrayscaleOptions& options) {
  return std::make_shared<RandomGrayscale>(options.p);
}

OpPtr solarize(const SolarizeOptions& options) { return std::make_shared<Solarize>(options); }

}  // namespace feedline::image

#include <algorithm>
#include <limits>
#include <vector>

#include "core/permutation.h"
#include "media/image/adjust.h"
#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

class ColorJitter final : public ImageOp {
 public:
  explicit ColorJitter(const ColorJitterOptions& options) : options_(options) {
    check_range("brightness", options.brightness, 0, kUnlimited);
    check_range("contrast", options.contrast, 0, kUnlimited);
    check_range("saturation", options.saturation, 0, kUnlimited);
    check_range("hue", options.hue, -0.5, 0.5);
  }

  bool is_random() const override { return true; }
  Feature output(const Feature& input) const override { return require_color(input); }

  void edit(ImagePlan& plan, Random random) const override {
    using enum media::Adjustment::Kind;
    const auto draw = [&](Range range) { return random.uniform(range.low, range.high); };
    std::vector<media::Adjustment> changes = {{brightness, draw(options_.brightness)},
                                              {contrast, draw(options_.contrast)},
                                              {saturation, draw(options_.saturation)},
                                              {hue, draw(options_.hue)}};
    shuffle(std::span(changes), random);
    std::erase_if(changes,
                  [](const auto& change) { return change.amount == (change.kind == hue ? 0 : 1); });
    plan.edit_colors([&](const media::Pixels& pixels) { media::adjust_colors(pixels, changes); });
  }

 private:
  ColorJitterOptions options_;
};

/// A range, or one number that says how far it reaches on either side of `neutral`. None is 0.
Conversion<Range> around(double neutral, double lowest) {
  Conversion<Range> range = conversion(Of<Range>());
  range.type.is_optional = true;
  range.read = [=, read = range.read](std::string_view name, const Argument& argument) {
    const auto* value = argument.get_if<Value>();
    if (value == nullptr || value->is<Value::List>()) return read(name, argument);
    const double reach = value->is_null() ? 0 : read(name, argument).high;
    require(reach >= 0, "{} must not be negative, got {}", name, reach);
    return Range{std::max(neutral - reach, lowest), neutral + reach};
  };
  return range;
}

}  // namespace

OpDefinition color_jitter_op() {
  using O = ColorJitterOptions;
  return {
      .name = "image.color_jitter",
      .summary =
          "Changes brightness, contrast, saturation and hue, at random and in a random order.",
      .options = {{"brightness", &O::brightness, 0,
                   "The (low, high) of the factor on the brightness, or how far it may lie from 1.",
                   around(1, 0)},
                  {"contrast", &O::contrast, 0,
                   "The (low, high) of the factor on the contrast, or how far it may lie from 1.",
                   around(1, 0)},
                  {"saturation", &O::saturation, 0,
                   "The (low, high) of the factor on the saturation, or how far it may lie from 1.",
                   around(1, 0)},
                  {"hue", &O::hue, 0,
                   "The (low, high) of the shift in hue, or how far it may lie from 0. The most is "
                   "0.5.",
                   around(0, -kUnlimited)}},
      .factory = constructor<ColorJitter, O>()};
}

OpPtr color_jitter(const ColorJitterOptions& options) {
  return color_jitter_op().create_from(options);
}

}  // namespace feedline::image

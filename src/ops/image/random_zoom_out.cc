#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

class RandomZoomOut final : public ImageOp {
 public:
  explicit RandomZoomOut(RandomZoomOutOptions options) : options_(std::move(options)) {
    check_fill(options_.fill);
    check_range("side_range", options_.side_range, 1, 1e6);
    check_probability(options_.p);
  }

  bool is_random() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.moves = true}; }
  Feature output(const Feature& input) const override {
    return with_size(require_interleaved(input), std::nullopt);
  }

  void edit(ImagePlan& plan, Random random) const override {
    if (!random.chance(options_.p)) return;
    const Size before = plan.size();
    const double factor = random.uniform(options_.side_range.low, options_.side_range.high);
    const Size after(checked_extent(static_cast<std::int64_t>(before.height * factor)),
                     checked_extent(static_cast<std::int64_t>(before.width * factor)));
    const auto left = static_cast<int>((after.width - before.width) * random.uniform());
    const auto top = static_cast<int>((after.height - before.height) * random.uniform());
    plan.place(top, left, after, options_.fill);
  }

 private:
  RandomZoomOutOptions options_;
};

}  // namespace

OpDefinition random_zoom_out_op() {
  using O = RandomZoomOutOptions;
  return {.name = "image.random_zoom_out",
          .summary = "Puts the image at a random place on a larger one.",
          .options = {fill_option(&O::fill),
                      {"side_range", &O::side_range, Value::List{1.0, 4.0},
                       "The least and greatest factor by which the sides grow."},
                      probability_option(&O::p, 0.5)},
          .factory = constructor<RandomZoomOut, O>()};
}

OpPtr random_zoom_out(const RandomZoomOutOptions& options) {
  return random_zoom_out_op().create_from(options);
}

}  // namespace feedline::image

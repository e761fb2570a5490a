#include <algorithm>
#include <cmath>

#include "ops/image/op.h"
#include "ops/image/options.h"

namespace feedline::image {
namespace {

class Normalize final : public ImageOp {
 public:
  explicit Normalize(NormalizeOptions options) : options_(std::move(options)) {
    require(!options_.mean.empty() &&
                std::ranges::all_of(options_.mean, [](double x) { return std::isfinite(x); }),
            "mean needs finite values");
    require(!options_.std.empty() &&
                std::ranges::all_of(options_.std, [](double x) { return std::isnormal(x); }),
            "std needs finite values other than 0");
    require(is_float(options_.dtype) && options_.dtype != DType::float64,
            "dtype must be float32, float16 or bfloat16, got {}", to_string(options_.dtype));
  }

  bool is_final() const override { return true; }

  Feature output(const Feature& input) const override {
    Feature image = require_interleaved(input);
    if (image.shape.rank() == 2) image.shape.push_back(1);
    const Shape from = image.shape;
    const std::size_t rank = from.rank();
    const std::int64_t channels = from[rank - 1];
    for (const auto count : {std::ssize(options_.mean), std::ssize(options_.std)}) {
      require(count == 1 || channels == kVariable || count == channels,
              "it has {} values for {} channels", count, channels);
    }

    image.dtype = options_.dtype;
    image.white = gives_levels() ? kLevels : 0;
    image.layout = layout_of(options_.layout, rank == 4);
    const ImageAxes axes = axes_of(image.layout, rank);
    require(axes.frames.has_value() == (rank == 4),
            "that layout is for clips, and this is one image");
    for (std::size_t axis = 0; axis < rank; ++axis) image.shape[axis] = channels;
    if (axes.frames) image.shape[*axes.frames] = from[0];
    image.shape[axes.height] = from[rank - 3];
    image.shape[axes.width] = from[rank - 2];
    return image;
  }

  void edit(ImagePlan& plan, Random /*random*/) const override { plan.normalize(options_); }

 private:
  static constexpr double kLevels = 255;

  /// Whether it only turns the levels from 0 to 255 into floats.
  bool gives_levels() const {
    return std::ranges::all_of(options_.mean, [](double mean) { return mean == 0; }) &&
           std::ranges::all_of(options_.std, [](double spread) { return spread == 1 / kLevels; });
  }

  NormalizeOptions options_;
};

}  // namespace

OpDefinition normalize_op() {
  using O = NormalizeOptions;
  return {
      .name = "image.normalize",
      .summary =
          "Computes (pixel / 255 - mean) / std, in floats.\n\n16-bit pixels are divided by 65535 "
          "instead, and floats by 1, unless they were cast from integers or read as video.",
      .options = {{"mean", &O::mean, 0.0, "One value for all channels, or one for each."},
                  {"std", &O::std, 1.0, "One value for all channels, or one for each."},
                  {"dtype", &O::dtype, "float32",
                   "The result's type: \"float32\", \"float16\" or \"bfloat16\"."},
                  {"layout", &O::layout, "CHW",
                   "The order of the result's axes. On a clip, \"CHW\" means \"TCHW\" and \"HWC\" "
                   "means \"THWC\".",
                   choice({"HWC", "CHW", "THWC", "TCHW", "CTHW"}, Layout::hwc)}},
      .factory = constructor<Normalize, O>()};
}

OpPtr normalize(const NormalizeOptions& options) { return normalize_op().create_from(options); }

}  // namespace feedline::image

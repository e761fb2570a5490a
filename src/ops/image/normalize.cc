#include <algorithm>
#include <array>
#include <cmath>

#include "ops/image/op.h"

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
    require(options_.layout != Layout::none, "give a layout");
  }

  std::string describe() const override {
    static constexpr std::array kLayouts = {"", "HWC", "CHW", "THWC", "TCHW", "CTHW"};
    return fmt::format("normalize(mean={}, std={}, dtype='{}', layout='{}')", show(options_.mean),
                       show(options_.std), to_string(options_.dtype),
                       kLayouts[static_cast<std::size_t>(options_.layout)]);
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

OpPtr normalize(const NormalizeOptions& options) { return std::make_shared<Normalize>(options); }

}  // namespace feedline::image

#pragma once

#include <array>
#include <functional>
#include <vector>

#include "compat/mxnet/iterators.h"
#include "compat/mxnet/resizer.h"

// What the iterators of images share.

namespace feedline::compat::mxnet {

ParameterTable geometry_parameters();
/// `std_fallback` is the default of the deviations.
ParameterTable level_parameters(const char* std_fallback);

/// The image's size and the steps that are the same for all iterators.
struct Geometry {
  explicit Geometry(const Parameters& parameters);

  /// The first step: brings the shorter side to `resize`, if that is set.
  void resize_shorter_side(ImagePlan& plan, Random& random) const;

  int channels;
  image::Size size;
  int shorter_side;
  Resizer resizer;
  image::Fill fill;
};

/// How levels become the output's elements: ((level - mean) * contrast + light) * scale / std. int8
/// only has the mean taken off, and uint8 nothing.
struct Levels {
  /// A deviation of 0 divides by nothing.
  Levels(const Parameters& parameters, DType type);

  /// Writes HWC pixels to the top left of a CHW slot, and zeros to the rest.
  void write(const Tensor& pixels, Random& random, Slot& out) const;

  DType dtype;
  std::array<float, 4> mean{};
  std::array<float, 4> deviation{1, 1, 1, 1};
  float scale = 1;
  float most_contrast = 0;
  float most_light = 0;
};

/// Changes an image and its label. Called from many threads at once.
using Augment = std::function<void(ImagePlan& plan, std::vector<float>& label, Random& random)>;

/// The part's fields image, label (a vector) and id.
Dataset open_records(const Parameters& parameters);

/// `augment` must leave an image that fits data_shape, and a label of `label_width`.
Samples augmented(const Parameters& parameters, const Dataset& records, Augment augment,
                  const Levels& levels, std::int64_t label_width);

/// Adds to hue (of 180), lightness and saturation (of 255), and clamps all three.
void shift_hls(ImagePlan& plan, int hue, int lightness, int saturation);

}  // namespace feedline::compat::mxnet

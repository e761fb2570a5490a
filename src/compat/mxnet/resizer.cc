#include "compat/mxnet/resizer.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace feedline::compat::mxnet {
namespace {

using image::Interpolation;
using image::Size;

/// The weights of one output, for the source pixels from `first` on.
struct Weights {
  int first;
  std::vector<double> values;
};

/// `step` is the source pixels in one of the output.
using Kernel = Weights (*)(int output, double step);

Weights nearest(int output, double step) { return {static_cast<int>(output * step), {1}}; }

/// What the output covers of each pixel.
Weights box(int output, double step) {
  const double begin = output * step;
  Weights weights{static_cast<int>(begin), {}};
  for (int at = weights.first; at < begin + step; ++at)
    weights.values.push_back(std::min(at + 1.0, begin + step) - std::max<double>(at, begin));
  return weights;
}

/// What stands in for that unless both sides shrink.
Weights two_pixel_box(int output, double step) {
  const auto first = static_cast<int>(output * step);
  const double second = std::fmod(std::max(0.0, output + 1 - ((first + 1) / step)), 1.0);
  return {first, {1 - second, second}};
}

Weights lanczos(int output, double step) {
  const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(x) / x; };
  const double centre = ((output + 0.5) * step) - 0.5;
  Weights weights{static_cast<int>(std::floor(centre)) - 3, {}};
  for (int tap = 0; tap < 8; ++tap) {
    const double angle = (weights.first + tap - centre) * std::numbers::pi;
    weights.values.push_back(sinc(angle) * sinc(angle / 4));
  }
  return weights;
}

/// The source's edge pixels repeat.
media::Taps taps_of(Kernel kernel, int length, int scaled) {
  std::vector<Weights> outputs(scaled);
  media::Taps taps;
  for (int i = 0; i < scaled; ++i) {
    outputs[i] = kernel(i, 1 / (static_cast<double>(scaled) / length));
    taps.count = std::clamp(static_cast<int>(outputs[i].values.size()), taps.count, length);
  }
  for (const auto& [first, values] : outputs) {
    const int start = taps.first.emplace_back(std::clamp(first, 0, length - taps.count));
    const auto row = taps.weights.insert(taps.weights.end(), taps.count, 0);
    const double sum = std::reduce(values.begin(), values.end());
    for (int tap = 0; tap < std::ssize(values); ++tap)
      row[std::clamp(first + tap, 0, length - 1) - start] += static_cast<float>(values[tap] / sum);
  }
  taps.source_length = taps.first.back() + taps.count;
  return taps;
}

}  // namespace

Resizer::Resizer(const Parameters& parameters)
    : method_(static_cast<Method>(
          parameters.choice("inter_method", {"0", "1", "2", "3", "4", "9", "10"}))) {}

Resizer::Method Resizer::pick(Size from, Size to, Random& random) const {
  if (method_ == Method::any) return static_cast<Method>(random.below(5));
  if (method_ != Method::automatic) return method_;
  if (to.height > from.height && to.width > from.width) return Method::bicubic;
  return to.height < from.height && to.width < from.width ? Method::area : Method::bilinear;
}

void Resizer::resize(ImagePlan& plan, Size size, Random& random) const {
  const Size from = plan.size();
  if (from == size) return;
  const Method method = pick(from, size, random);
  if (method == Method::bilinear) return plan.resize(size, {Interpolation::bilinear, false});
  if (method == Method::bicubic) return plan.resize(size, {Interpolation::bicubic, false});
  const bool shrinks = size.height <= from.height && size.width <= from.width;
  const Kernel kernel = method == Method::nearest   ? nearest
                        : method == Method::lanczos ? lanczos
                        : shrinks                   ? box
                                                    : two_pixel_box;
  plan.redraw(size, [&](const media::Pixels& source, const media::Pixels& out) {
    const media::Taps rows = taps_of(kernel, from.height, size.height);
    const media::Taps columns = taps_of(kernel, from.width, size.width);
    media::resample(source.cropped({0, 0, rows.source_length, columns.source_length}), rows,
                    columns, {reinterpret_cast<std::byte*>(out.data), out.dtype});
  });
}

Interpolation Resizer::for_warp(Size from, Size to, Random& random) const {
  switch (pick(from, to, random)) {
    case Method::nearest: return Interpolation::nearest;
    case Method::bilinear:
    case Method::area: return Interpolation::bilinear;
    default: return Interpolation::bicubic;
  }
}

}  // namespace feedline::compat::mxnet

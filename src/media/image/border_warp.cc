#include "media/image/border_warp.h"

#include <algorithm>
#include <cmath>

#include "media/array/convert.h"

namespace feedline::media {
namespace {

Tensor warp_numbers(const Tensor& image, const Affine& map, Size size, bool is_bilinear,
                    std::optional<double> fill) {
  const Tensor numbers = converted(image, DType::float64);
  const double* source = numbers.span<double>().data();
  const auto height = static_cast<double>(image.shape()[0]);
  const auto width = static_cast<double>(image.shape()[1]);
  const std::int64_t channels = image.shape()[2];
  const auto at = [&](double x, double y, std::int64_t channel) {
    const double column = x > 0 ? std::min(x, width - 1) : 0;
    const double row = y > 0 ? std::min(y, height - 1) : 0;
    if (fill && (column != x || row != y)) return *fill;
    return source[(static_cast<std::int64_t>((row * width) + column) * channels) + channel];
  };

  Tensor result = Tensor::empty(DType::float64, {size.height, size.width, channels});
  double* out = result.span<double>().data();
  const double margin = is_bilinear ? 0.5 : 0;
  for (int row = 0; row < size.height; ++row) {
    for (int column = 0; column < size.width; ++column) {
      const double x = (map.xx * (column + 0.5)) + (map.xy * (row + 0.5)) + map.x0 - margin;
      const double y = (map.yx * (column + 0.5)) + (map.yy * (row + 0.5)) + map.y0 - margin;
      const double left = std::floor(x);
      const double top = std::floor(y);
      for (std::int64_t channel = 0; channel < channels; ++channel) {
        const auto along = [&](double line) {
          return std::lerp(at(left, line, channel), at(left + 1, line, channel), x - left);
        };
        *out++ =
            is_bilinear ? std::lerp(along(top), along(top + 1), y - top) : at(left, top, channel);
      }
    }
  }
  return result;
}

}  // namespace

Tensor warp_with_border(const Tensor& image, const Affine& map, Size size, bool is_bilinear,
                        std::optional<double> fill) {
  if (!can_warp_quickly(Pixels::of(image)))
    return warp_numbers(image, map, size, is_bilinear, fill);
  Tensor result = Tensor::empty(DType::uint8, {size.height, size.width, image.shape()[2]});
  const double level = filled(DType::uint8, {}, fill.value_or(0)).item<std::uint8_t>();
  warp_quickly(
      Pixels::of(image), {map},
      {is_bilinear ? image::Interpolation::bilinear : image::Interpolation::nearest, {level}},
      fill ? image::PaddingMode::constant : image::PaddingMode::edge, Pixels::of(result));
  return result;
}

}  // namespace feedline::media

#include "media/image/border_warp.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "media/array/convert.h"
#include "media/image/kernels/warp.h"

namespace feedline::media {
namespace {

/// Copies pixels of `kBytes` between two spacings.
template <std::size_t kBytes>
void respace(const void* from, std::size_t from_step, void* into, std::size_t into_step,
             std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    std::memcpy(static_cast<std::byte*>(into) + (i * into_step),
                static_cast<const std::byte*>(from) + (i * from_step), kBytes);
  }
}

constexpr std::array kRespace = {respace<1>, respace<2>, respace<3>, respace<4>};

Tensor as_words_with_border(const Pixels& source, std::optional<double> fill) {
  const std::int64_t width = source.width + 2;
  Tensor words = Tensor::empty(DType::int32, {source.height + 2, width});
  std::int32_t* all = words.span<std::int32_t>().data();
  const std::int32_t outside =
      filled(DType::uint8, {4}, fill.value_or(0)).span<std::uint8_t>()[0] * 0x01010101U;
  std::fill_n(all, words.shape().elements(), outside);
  for (int y = fill ? 0 : -1; y < source.height + (fill ? 0 : 1); ++y) {
    std::int32_t* row = all + ((y + 1) * width);
    kRespace[source.channels - 1](source.row(std::clamp(y, 0, source.height - 1)), source.channels,
                                  row + 1, 4, source.width);
    if (fill) continue;
    row[0] = row[1];
    row[width - 1] = row[width - 2];
  }
  return words;
}

Tensor warp_levels(const Pixels& source, const Affine& map, Size size, bool is_bilinear,
                   std::optional<double> fill) {
  const Tensor words = as_words_with_border(source, fill);
  Tensor result = Tensor::empty(DType::uint8, {size.height, size.width, source.channels});
  const Pixels out = Pixels::of(result);
  std::vector<std::int32_t> row(size.width + kernels::kWarpSlack);
  for (int y = 0; y < size.height; ++y) {
    const auto x0 = static_cast<float>((map.xx * 0.5) + (map.xy * (y + 0.5)) + map.x0);
    const auto y0 = static_cast<float>((map.yx * 0.5) + (map.yy * (y + 0.5)) + map.y0);
    kernels::warp_line({words.span<std::int32_t>().data(),
                        source.height,
                        source.width,
                        {x0, y0},
                        {static_cast<float>(map.xx), static_cast<float>(map.yx)},
                        is_bilinear,
                        source.channels,
                        size.width,
                        row.data()});
    kRespace[source.channels - 1](row.data(), 4, out.row(y), source.channels, size.width);
  }
  return result;
}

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
  const Shape& shape = image.shape();
  const bool fits_words = image.dtype() == DType::uint8 && shape[2] <= 4 &&
                          (shape[0] + 2) * (shape[1] + 2) <= INT32_MAX;
  return fits_words ? warp_levels(Pixels::of(image), map, size, is_bilinear, fill)
                    : warp_numbers(image, map, size, is_bilinear, fill);
}

}  // namespace feedline::media

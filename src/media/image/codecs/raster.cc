#include "media/image/codecs/raster.h"

#include <algorithm>

#include "core/error.h"
#include "core/settings.h"

namespace feedline::media {
namespace {

using Color = Raster::Color;
using Rgb = std::array<std::uint8_t, 3>;

int color_channels(Color model) { return model == Color::cmyk ? 4 : model == Color::rgb ? 3 : 1; }

std::uint8_t luma(const Rgb& rgb) {
  return ((rgb[0] * 19595) + (rgb[1] * 38470) + (rgb[2] * 7471) + 0x8000) >> 16;
}

std::uint8_t without_ink(int ink, int black) {
  const int product = (ink * (255 - black)) + 128;
  return 255 - black - ((product + (product >> 8)) >> 8);
}

template <class T, class ToRgb>
void convert_each(const Raster& raster, const Tensor& result, const ToRgb& to_rgb) {
  const std::span<const T> samples = raster.pixels.span<const T>();
  const auto step = static_cast<std::size_t>(raster.pixels.shape()[2]);
  const bool gray = result.shape()[2] == 1;
  std::uint8_t* out = result.span<std::uint8_t>().data();
  // Rounded up, so that the product is value * 256 / (white + 1) exactly.
  const std::uint64_t scale =
      ((std::uint64_t{1} << 48) / (raster.white.value_or(UINT16_MAX) + 1)) + 1;
  for (std::size_t at = 0; at < samples.size(); at += step) {
    const Rgb rgb = to_rgb([&](int channel) -> std::uint8_t {
      const T value = samples[at + channel];
      return sizeof(T) == 1 ? value : std::min<std::uint64_t>((value * scale) >> 40, UINT8_MAX);
    });
    if (gray) {
      *out++ = luma(rgb);
    } else {
      for (const std::uint8_t level : rgb) *out++ = level;
    }
  }
}

template <class T>
void convert(const Raster& raster, const Tensor& result) {
  const auto each = [&](const auto& to_rgb) { convert_each<T>(raster, result, to_rgb); };
  switch (raster.color) {
    case Color::gray: return each([](auto at) { return Rgb{at(0), at(0), at(0)}; });
    case Color::rgb: return each([](auto at) { return Rgb{at(0), at(1), at(2)}; });
    case Color::palette: return each([&](auto at) { return raster.palette[at(0)]; });
    case Color::cmyk:
      return each([](auto at) {
        return Rgb{without_ink(at(0), at(3)), without_ink(at(1), at(3)), without_ink(at(2), at(3))};
      });
  }
}

}  // namespace

Raster::Raster(std::int64_t height, std::int64_t width, int channels, DType dtype, Color model)
    : color(model) {
  check_image_size(height, width);
  const int needed = color_channels(model);
  if (channels < needed) fail<DataError>("its colours need {} channels, not {}", needed, channels);
  pixels = Tensor::empty(dtype, {height, width, channels});
}

int Raster::highest_value() const {
  const std::span<const std::uint16_t> samples = pixels.span<const std::uint16_t>();
  const auto step = static_cast<std::size_t>(pixels.shape()[2]);
  std::uint16_t highest = 0;
  for (std::size_t at = 0; at < samples.size(); at += step)
    highest = std::max(highest, std::ranges::max(samples.subspan(at, color_channels(color))));
  return highest;
}

Tensor to_mode(const Raster& raster, image::Mode mode) {
  if (mode == image::Mode::unchanged) return raster.pixels;
  const DType dtype = raster.pixels.dtype();
  if (dtype != DType::uint8 && dtype != DType::uint16) {
    fail<DataError>("{} pixels have no known range: decode with mode='unchanged'",
                    to_string(dtype));
  }
  const bool gray = mode == image::Mode::gray;
  Shape shape = raster.pixels.shape();
  shape[2] = gray ? 1 : 3;
  if (dtype == DType::uint8 && shape == raster.pixels.shape() &&
      raster.color == (gray ? Color::gray : Color::rgb)) {
    return raster.pixels;
  }
  Tensor result = Tensor::empty(DType::uint8, shape);
  (dtype == DType::uint8 ? convert<std::uint8_t> : convert<std::uint16_t>)(raster, result);
  return result;
}

void unpack_bits(const std::uint8_t* packed, int bits, int scale, std::span<std::uint8_t> samples) {
  const int mask = (1 << bits) - 1;
  std::size_t bit = 0;
  for (std::uint8_t& sample : samples) {
    sample = ((packed[bit / 8] >> (8 - bits - (bit % 8))) & mask) * scale;
    bit += bits;
  }
}

}  // namespace feedline::media

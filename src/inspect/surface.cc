#include "inspect/surface.h"

#include <algorithm>
#include <cmath>

#include "core/settings.h"
#include "inspect/contents.h"

namespace feedline::inspect {
namespace {

constexpr auto kPalette = std::to_array<Color>({
    {255, 149, 40},
    {64, 156, 255},
    {60, 210, 110},
    {255, 92, 92},
    {186, 130, 255},
    {255, 214, 40},
    {40, 214, 214},
    {255, 120, 200},
    {170, 220, 50},
    {205, 160, 120},
    {150, 180, 220},
});

Tensor stretched(const Tensor& image) {
  if (image.dtype() == DType::uint8) return image;
  const std::vector<double> levels = numbers_in(image);
  const auto [low, high] = range_of(levels);
  Tensor bytes = Tensor::empty(DType::uint8, image.shape());
  std::ranges::transform(levels, bytes.span<std::uint8_t>().begin(), [&](double level) {
    const double share = (level - low) / (high - low);
    return static_cast<std::uint8_t>(share >= 0 && share <= 1 ? std::lround(255 * share) : 0);
  });
  return bytes;
}

}  // namespace

Color color_of(std::int64_t number) {
  return kPalette[static_cast<std::uint64_t>(number) % kPalette.size()];
}

Surface::Surface(image::Size size, Color color) {
  check_image_size(size.height, size.width);
  tensor_ = Tensor::empty(DType::uint8, {size.height, size.width, 3});
  pixels_ = media::Pixels::of(tensor_);
  fill({0, 0, size.height, size.width}, color);
}

Surface::Surface(const Tensor& image, image::Size size) : Surface(size, kBackground) {
  // Small images keep their pixels apart.
  const bool is_small = 2 * image.shape()[0] <= size.height;
  const auto filter = is_small ? image::Interpolation::nearest : image::Interpolation::bilinear;
  const Tensor scaled =
      run_op(image::resize({.size = size, .interpolation = filter}), stretched(image));
  const std::int64_t channels = scaled.shape()[2];
  const std::uint8_t* from = scaled.span<std::uint8_t>().data();
  for (std::size_t at = 0; at < pixels_.bytes().size(); at += 3, from += channels) {
    for (int channel = 0; channel < 3; ++channel)
      pixels_.data[at + channel] = from[channels < 3 ? 0 : channel];
  }
}

void Surface::blend(int y, int x, Color color, float opacity) {
  if (y < 0 || y >= height() || x < 0 || x >= width()) return;
  std::uint8_t* pixel = pixels_.row(y) + (x * pixels_.pixel_bytes());
  for (const float level : color) {
    *pixel = static_cast<std::uint8_t>(std::lround(*pixel + (opacity * (level - *pixel))));
    ++pixel;
  }
}

void Surface::fill(const media::Rect& rect, Color color) {
  for (int y = std::max(rect.top, 0); y < std::min(rect.top + rect.height, height()); ++y) {
    for (int x = std::max(rect.left, 0); x < std::min(rect.left + rect.width, width()); ++x)
      std::ranges::copy(color, pixels_.row(y) + (x * pixels_.pixel_bytes()));
  }
}

void Surface::paste(const Surface& other, int top, int left) {
  const std::ptrdiff_t bytes = std::min(other.width(), width() - left) * pixels_.pixel_bytes();
  for (int y = 0; y < std::min(other.height(), height() - top); ++y)
    std::copy_n(other.pixels_.row(y), bytes, pixels_.row(top + y) + (left * pixels_.pixel_bytes()));
}

}  // namespace feedline::inspect

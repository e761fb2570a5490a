#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "media/image/pixels.h"

namespace feedline::media {

/// A decoded image, with the channels that its file has.
struct Raster {
  /// Channels beyond those of the colour model are alpha, or other extras.
  enum class Color : std::uint8_t { gray, rgb, cmyk, palette };
  using Palette = std::array<std::array<std::uint8_t, 3>, 256>;

  /// Checks the size against the limits. The pixels are uninitialised.
  Raster(std::int64_t height, std::int64_t width, int channels, DType dtype, Color model);

  /// Of 16-bit pixels, without their alpha.
  int highest_value() const;

  Tensor pixels;
  Color color;
  Palette palette{};
  int orientation = 1;
  /// Of 16-bit pixels: the top of their range, if the file states it.
  std::optional<int> white{};
};

/// Converts as Pillow does: alpha is dropped, and 16 bits are scaled from their range to 8.
Tensor to_mode(const Raster& raster, image::Mode mode);

/// Gives each sample of 1, 2 or 4 bits, first in the top bits, a byte of its own, times `scale`.
void unpack_bits(const std::uint8_t* packed, int bits, int scale, std::span<std::uint8_t> samples);

/// What `unpack_bits` multiplies by to stretch grey levels to 255.
constexpr int full_scale(int bits) { return 255 / ((1 << bits) - 1); }

}  // namespace feedline::media

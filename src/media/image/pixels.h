#pragma once

#include <feedline/image.h>
#include <feedline/tensor.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace feedline::media {

using image::Size;
using Bytes = std::span<const std::uint8_t>;

struct Rect {
  int top = 0;
  int left = 0;
  int height = 0;
  int width = 0;

  static Rect of(Size size) { return {0, 0, size.height, size.width}; }
};

/// A view of interleaved pixels, whose rows may lie apart. It owns nothing.
struct Pixels {
  std::uint8_t* data = nullptr;
  int height = 0;
  int width = 0;
  int channels = 0;
  DType dtype = DType::uint8;
  std::ptrdiff_t stride = 0;

  /// Views an HWC tensor.
  static Pixels of(const Tensor& tensor) {
    const Shape& shape = tensor.shape();
    Pixels pixels{reinterpret_cast<std::uint8_t*>(tensor.data()), static_cast<int>(shape[0]),
                  static_cast<int>(shape[1]), static_cast<int>(shape[2]), tensor.dtype()};
    pixels.stride = pixels.row_bytes();
    return pixels;
  }

  std::ptrdiff_t pixel_bytes() const { return channels * std::ptrdiff_t(item_size(dtype)); }
  std::ptrdiff_t row_bytes() const { return width * pixel_bytes(); }
  std::uint8_t* row(int y) const { return data + (y * stride); }
  /// Only for a view whose rows are adjacent.
  std::span<std::uint8_t> bytes() const { return {data, data + (height * stride)}; }

  Pixels cropped(const Rect& rect) const {
    return {row(rect.top) + (rect.left * pixel_bytes()),
            rect.height,
            rect.width,
            channels,
            dtype,
            stride};
  }
};

}  // namespace feedline::media

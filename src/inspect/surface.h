#pragma once

#include <array>
#include <cstdint>

#include "media/image/pixels.h"

namespace feedline::inspect {

using Color = std::array<std::uint8_t, 3>;

inline constexpr Color kBackground = {255, 255, 255};
inline constexpr Color kPanelBackground = {243, 244, 246};
inline constexpr Color kText = {24, 28, 36};

/// Bright, and far from the colours of the neighbouring numbers.
Color color_of(std::int64_t number);

/// RGB pixels to draw on. What falls outside is left out. Copies share the pixels.
class Surface {
 public:
  Surface(image::Size size, Color color);
  /// A copy of HWC pixels of any type, at `size`. Other types than uint8 are stretched to its
  /// range.
  Surface(const Tensor& image, image::Size size);

  int height() const { return pixels_.height; }
  int width() const { return pixels_.width; }
  const Tensor& tensor() const { return tensor_; }

  void blend(int y, int x, Color color, float opacity = 1);
  void fill(const media::Rect& rect, Color color);
  void paste(const Surface& other, int top, int left);

 private:
  Tensor tensor_;
  media::Pixels pixels_;
};

}  // namespace feedline::inspect

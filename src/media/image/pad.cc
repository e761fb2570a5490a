#include "media/image/pad.h"

#include <algorithm>

#include "core/error.h"

namespace feedline::media {

using image::PaddingMode;

int fold_inside(int position, int length, PaddingMode mode) {
  if (position >= 0 && position < length) return position;
  if (mode == PaddingMode::constant) return -1;
  if (mode == PaddingMode::edge || length == 1) return std::clamp(position, 0, length - 1);
  const int repeats_edge = mode == PaddingMode::symmetric ? 1 : 0;
  const int period = 2 * (length - 1 + repeats_edge);
  const int phase = ((position % period) + period) % period;
  return phase < length ? phase : period - phase - repeats_edge;
}

std::vector<std::uint8_t> fill_pixel(const image::Fill& fill, int channels, DType dtype) {
  require(fill.size() == 1 || std::ssize(fill) == channels,
          "there are {} fill values for {} channels", fill.size(), channels);
  try {
    const Tensor levels =
        Tensor::vector(fill.size() == 1 ? image::Fill(channels, fill[0]) : fill).to(dtype);
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(levels.data());
    return {bytes, bytes + levels.bytes().size()};
  } catch (const DataError& error) {
    fail<OptionError>("the fill value does not fit the pixels: {}", error.what());
  }
}

void pad(const Pixels& source, int top, int left, PaddingMode mode, const image::Fill& fill,
         const Pixels& out) {
  const std::vector<std::uint8_t> constant = fill_pixel(fill, source.channels, source.dtype);
  const std::ptrdiff_t pixel_bytes = source.pixel_bytes();
  for (int y = 0; y < out.height; ++y) {
    const int from_y = fold_inside(y - top, source.height, mode);
    std::uint8_t* into = out.row(y);
    for (int x = 0; x < out.width;) {
      const int from_x = fold_inside(x - left, source.width, mode);
      const bool is_constant = from_x < 0 || from_y < 0;
      const int run =
          !is_constant && from_x == x - left ? std::min(source.width - from_x, out.width - x) : 1;
      const std::uint8_t* from =
          is_constant ? constant.data() : source.row(from_y) + (from_x * pixel_bytes);
      into = std::copy_n(from, run * pixel_bytes, into);
      x += run;
    }
  }
}

}  // namespace feedline::media

#include "media/image/pad.h"

#include <algorithm>

#include "core/error.h"
#include "core/strided.h"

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

std::vector<std::uint8_t> fill_row(const image::Fill& fill, const Pixels& like) {
  const std::vector<std::uint8_t> pixel = fill_pixel(fill, like.channels, like.dtype);
  std::vector<std::uint8_t> row(like.row_bytes());
  fill_with(std::as_writable_bytes(std::span(row)), std::as_bytes(std::span(pixel)));
  return row;
}

void pad(const Pixels& source, int top, int left, PaddingMode mode, const image::Fill& fill,
         const Pixels& out) {
  const std::ptrdiff_t size = source.pixel_bytes();
  const std::vector<std::uint8_t> constant = fill_row(fill, out);
  // The columns of `out` that show the source itself.
  const int begin = std::clamp(left, 0, out.width);
  const int end = std::clamp(left + source.width, begin, out.width);
  for (int y = 0; y < out.height; ++y) {
    const int from_y = fold_inside(y - top, source.height, mode);
    std::uint8_t* into = out.row(y);
    if (mode == PaddingMode::constant) {
      std::copy_n(constant.begin(), (from_y < 0 ? end : begin) * size, into);
      std::copy_n(constant.begin(), (out.width - end) * size, into + (end * size));
    }
    if (from_y < 0) continue;
    const std::uint8_t* from = source.row(from_y);
    if (begin < end)
      std::copy_n(from + ((begin - left) * size), (end - begin) * size, into + (begin * size));
    if (mode == PaddingMode::constant) continue;
    for (const auto& [first, last] : {std::pair(0, begin), std::pair(end, out.width)}) {
      for (int x = first; x < last; ++x)
        std::copy_n(from + (fold_inside(x - left, source.width, mode) * size), size,
                    into + (x * size));
    }
  }
}

}  // namespace feedline::media

#include "inspect/panels.h"

#include <algorithm>
#include <cmath>

namespace feedline::inspect {
namespace {

constexpr int kFrameGap = 2;
constexpr Color kCurve = {37, 99, 200};
constexpr Color kAxis = {200, 205, 214};

image::Size fitted(const Shape& image, int side) {
  const double scale = side / static_cast<double>(std::max(image[0], image[1]));
  const auto scaled = [&](std::int64_t extent) {
    return std::max(1, static_cast<int>(std::lround(scale * static_cast<double>(extent))));
  };
  return {scaled(image[0]), scaled(image[1])};
}

}  // namespace

Surface draw_image(const Tensor& image, int size) { return {image, fitted(image.shape(), size)}; }

Surface draw_strip(const Tensor& clip, int size) {
  const std::vector<std::int64_t> frames = first_to_last(clip.shape()[0]);
  const int count = static_cast<int>(frames.size());
  const int side = std::min(size, ((strip_width(size) + kFrameGap) / count) - kFrameGap);
  const image::Size frame = fitted(clip.shape().without_front(), side);
  Surface strip({frame.height, (count * (frame.width + kFrameGap)) - kFrameGap}, kBackground);
  for (int i = 0; i < count; ++i) {
    const Surface shown(clip.row(frames[i]), frame);
    strip.paste(shown, 0, i * (frame.width + kFrameGap));
  }
  return strip;
}

Surface draw_curve(const Content& content, int size) {
  Surface plot({size / 3, (2 * size) + kGap}, kPanelBackground);
  const std::vector<double> values = numbers_in(content.value);
  auto [low, high] = range_of(values);
  high = std::max(high, content.kind == Kind::audio ? -low : 0);
  low = content.kind == Kind::audio ? -high : std::min(low, 0.0);
  if (!(low < high && std::isfinite(high - low))) return plot;
  const auto row_of = [&](double value) {
    return 2 + static_cast<int>((high - value) / (high - low) * (plot.height() - 5));
  };
  plot.fill({row_of(0), 0, 1, plot.width()}, kAxis);

  // A column covers the values that fall into it, and reaches to zero.
  const std::int64_t count = content.shape[0];
  const std::int64_t channels = std::ssize(values) / count;
  for (int x = 0; x < plot.width(); ++x) {
    const std::int64_t begin = x * count / plot.width();
    const std::int64_t length = std::max<std::int64_t>(((x + 1) * count / plot.width()) - begin, 1);
    const auto [least, most] =
        range_of(std::span(values).subspan(begin * channels, length * channels));
    if (least > most) continue;
    const int top = row_of(std::max(most, 0.0));
    plot.fill({top, x, row_of(std::min(least, 0.0)) - top + 1, 1}, kCurve);
  }
  return plot;
}

}  // namespace feedline::inspect

#include "compat/dali/operators/images.h"

#include "core/choose.h"
#include "core/error.h"
#include "media/array/kernels.h"

namespace feedline::compat::dali {
namespace {

using media::kernels::ColorMatrix;

constexpr ColorMatrix kReversed = {{{0, 0, 1, 0}, {0, 1, 0, 0}, {1, 0, 0, 0}}};
constexpr ColorMatrix kRgbToGray = {{{0.299F, 0.587F, 0.114F, 0}}};
// BT.601, in the studio range.
constexpr ColorMatrix kRgbToYcbcr = {{{0.256788F, 0.504129F, 0.097906F, 16},
                                      {-0.148223F, -0.290993F, 0.439216F, 128},
                                      {0.439216F, -0.367788F, -0.071427F, 128}}};
constexpr ColorMatrix kYcbcrToRgb = {{{1.164384F, 0, 1.596027F, -222.9216F},
                                      {1.164384F, -0.391762F, -0.812968F, 135.5753F},
                                      {1.164384F, 2.017232F, 0, -276.8358F}}};
constexpr ColorMatrix kYcbcrToGray = {{{1.164384F, 0, 0, -18.63014F}}};

Tensor recolored(const Tensor& pixels, const ColorMatrix& matrix) {
  Tensor result = Tensor::empty(DType::uint8, pixels.shape());
  media::kernels::transform_colors(pixels.span<std::uint8_t>(), matrix,
                                   result.span<std::uint8_t>().data());
  return result;
}

/// The first channel, `count` times.
Tensor first_channel(const Tensor& pixels, std::int64_t count) {
  Shape shape = pixels.shape();
  const std::int64_t channels = std::exchange(shape[shape.rank() - 1], count);
  Tensor result = Tensor::empty(DType::uint8, shape);
  const std::byte* in = pixels.data();
  for (std::byte* out = result.data(); out != std::to_address(result.bytes().end());
       in += channels) {
    *out++ = *in;
    if (count == 1) continue;
    *out++ = *in;
    *out++ = *in;
  }
  return result;
}

}  // namespace

ColorSpace color_space(const Arguments& arguments, std::string_view name) {
  return choose<ColorSpace>(name, arguments.word(name),
                            {"RGB", "BGR", "GRAY", "YCbCr", "ANY_DATA"});
}

Tensor in_color_space(const Tensor& pixels, ColorSpace from, ColorSpace to) {
  using enum ColorSpace;
  const std::int64_t channels = pixels.shape()[pixels.shape().rank() - 1];
  if (channels != (from == gray ? 1 : 3))
    fail<DataError>("the image has {} channels, which does not fit image_type", channels);
  if (from == to) return pixels;
  if (from == ycbcr && to == gray) return first_channel(recolored(pixels, kYcbcrToGray), 1);

  Tensor colors = from == rgb    ? pixels
                  : from == gray ? first_channel(pixels, 3)
                                 : recolored(pixels, from == bgr ? kReversed : kYcbcrToRgb);
  if (to == rgb) return colors;
  if (to == gray) return first_channel(recolored(colors, kRgbToGray), 1);
  return recolored(colors, to == bgr ? kReversed : kRgbToYcbcr);
}

media::FilterKernel interpolation(const Arguments& arguments, std::string_view name) {
  if (arguments.word(name) == "INTERP_TRIANGULAR") return media::FilterKernel::bilinear;
  return choose<media::FilterKernel>(
      name, arguments.word(name),
      {"INTERP_NN", "INTERP_LINEAR", "INTERP_CUBIC", "INTERP_LANCZOS3", "INTERP_GAUSSIAN"});
}

Tensor computed(ImagePlan& image, DType dtype) {
  Schema::Entry field{"image", {dtype}};
  while (field.value.shape.rank() < image.shape().rank()) field.value.shape.push_back(kVariable);
  Slot slot(field);
  image.write(slot);
  return slot.take();
}

}  // namespace feedline::compat::dali

#include <cmath>

#include "compat/dali/operators/axes.h"
#include "compat/dali/operators/families.h"
#include "core/error.h"
#include "media/array/convert.h"
#include "media/array/filter.h"
#include "media/array/kernels.h"
#include "media/image/pad.h"
#include "media/image/resample.h"

namespace feedline::compat::dali {
namespace {

constexpr double kWidestBlur = 65535;

/// For each of `axes`.
std::vector<media::Taps> blur_taps(const Call& call, const Shape& shape, const Axes& axes) {
  const Numbers sigmas = call.numbers("sigma", axes.size());
  const Numbers windows = call.numbers("window_size", axes.size());
  require(!sigmas.empty() && !windows.empty(), "sigma and window_size must not be empty");
  std::vector<media::Taps> all;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    require(sigmas[i] >= 0 && windows[i] >= 0 && sigmas[i] + windows[i] > 0,
            "sigma or window_size must be positive, and neither negative");
    const double window =
        windows[i] > 0 ? windows[i] : (2 * std::ceil(3 * static_cast<float>(sigmas[i]))) + 1;
    require(window <= kWidestBlur && std::fmod(window, 2) == 1,
            "the window must be odd and at most {}, got {}", kWidestBlur, window);
    const double sigma = sigmas[i] > 0 ? sigmas[i] : (0.3 * (((window - 1) / 2) - 1)) + 0.8;
    all.push_back(
        media::gaussian_taps(static_cast<int>(shape[axes[i]]), static_cast<int>(window), sigma));
  }
  return all;
}

Kernel bind_gaussian_blur(const Site& site) {
  const Type& input = site.input();
  require(site.has("sigma") || site.has("window_size"), "give sigma or window_size");
  Axes axes = all_axes(input);
  std::erase_if(axes, [&](std::size_t axis) {
    return !input.layout.empty() && (input.layout[axis] == 'C' || input.layout[axis] == 'F');
  });
  const Type output{site.dtype_or(input.dtype), input.shape, input.layout};
  const bool has_levels =
      input.layout == "HWC" && input.dtype == DType::uint8 && output.dtype == DType::uint8;

  return {{output}, [=](const Call& call) {
            Tensor array = call.input();
            if (array.shape().elements() == 0) return call.give(array);
            const std::vector<media::Taps> taps = blur_taps(call, array.shape(), axes);
            if (has_levels) {
              return media::resample(media::Pixels::of(array), taps[0], taps[1],
                                     {call.output().allocate(array.shape()).data(), DType::uint8});
            }
            for (std::size_t i = 0; i < axes.size(); ++i)
              array = media::filter_axis(array, axes[i], taps[i]);
            call.give(std::move(array));
          }};
}

/// Picks an axis with enough of its mirror image on both sides for a filter of `width`.
media::Taps mirrored_margins(std::int64_t length, std::int64_t width) {
  media::Taps taps;
  for (std::int64_t i = 0; i < length + width - 1; ++i) {
    taps.first.push_back(media::fold_inside(static_cast<int>(i - (width / 2)),
                                            static_cast<int>(length), image::PaddingMode::reflect));
  }
  taps.weights.assign(taps.first.size(), 1);
  return taps;
}

/// `frames` is (frames, height, width, channels).
Tensor correlated(const Tensor& frames, const Tensor& weights) {
  const Shape& shape = frames.shape();
  const Shape& window = weights.shape();
  Tensor padded = media::converted(frames, DType::float32);
  for (const std::size_t axis : {2, 1})
    padded = media::filter_axis(padded, axis, mirrored_margins(shape[axis], window[axis - 1]));

  Tensor result = media::filled(DType::float32, shape, 0);
  const std::size_t row = shape[2] * shape[3];
  const std::int64_t padded_row = padded.shape()[2] * shape[3];
  const std::span<const float> factors = weights.span<float>();
  float* out = result.span<float>().data();
  for (std::int64_t frame = 0; frame < shape[0]; ++frame) {
    const std::span<const float> in = padded.row(frame).span<float>();
    for (std::int64_t y = 0; y < shape[1]; ++y, out += row) {
      for (std::int64_t tap = 0; tap < std::ssize(factors); ++tap) {
        const std::int64_t at =
            ((y + (tap / window[1])) * padded_row) + (tap % window[1] * shape[3]);
        media::kernels::add_weighted(in.subspan(at, row), factors[tap], out);
      }
    }
  }
  return result;
}

Kernel bind_filter(const Site& site) {
  Type image = as_image(site.input());
  require(is_interleaved(image) && site.input(1).shape.rank() == 2,
          "it needs an HWC image or an FHWC clip, and a matrix of weights");
  image.dtype = site.dtype_or(image.dtype);
  return {
      {image}, [](const Call& call) {
        const Tensor pixels = call.input();
        const Shape& shape = pixels.shape();
        if (shape.elements() == 0 || call.input(1).shape().elements() == 0)
          fail<DataError>("the image or the filter is empty");
        const Tensor frames = shape.rank() == 3 ? pixels.reshaped(shape.with_front(1)) : pixels;
        call.give(
            correlated(frames, media::converted(call.input(1), DType::float32)).reshaped(shape));
      }};
}

}  // namespace

Operators blur_operators() {
  return {
      {"gaussian_blur",
       "Blurs every axis but the channels and the frames.",
       bind_gaussian_blur,
       {numbers("sigma", {0}).per_sample(), integers("window_size", {0}).per_sample(),
        output_type()}},
      {"filter",
       "Slides a matrix of weights over an image, which is mirrored at its edges.",
       bind_filter,
       {output_type()},
       {2}},
  };
}

}  // namespace feedline::compat::dali

#include <algorithm>

#include "compat/dali/operators/affine.h"
#include "compat/dali/operators/axes.h"
#include "compat/dali/operators/families.h"
#include "compat/dali/operators/images.h"
#include "core/settings.h"
#include "media/array/convert.h"
#include "media/image/border_warp.h"

namespace feedline::compat::dali {
namespace {

/// Where the output's points lie in the input, and the output's height and width.
struct Warp {
  Affine map;
  Shape size;
};

/// The argument "size", or else `fallback`.
Shape warp_size(const Arguments& arguments, const Shape& fallback) {
  Numbers sides = arguments.numbers("size", 2);
  for (double& side : sides) side = std::round(side);
  return sides.empty() ? fallback : shape_from(sides);
}

void warp_frames(const Call& call, const Warp& warp, bool is_bilinear) {
  check_image_size(warp.size[0], warp.size[1]);
  const DType dtype = call.output().feature().dtype;
  Tensor frames = call.input();
  if (frames.shape().elements() == 0) fail<DataError>("the image is empty");
  // Levels would be rounded on the way.
  if (dtype != DType::uint8) frames = media::converted(frames, DType::float64);
  const auto warped = [&](const Tensor& frame) {
    return media::warp_with_border(
        frame, warp.map, {static_cast<int>(warp.size[0]), static_cast<int>(warp.size[1])},
        is_bilinear,
        call.has("fill_value") ? std::optional(call.number("fill_value")) : std::nullopt);
  };
  if (frames.shape().rank() == 3) return call.give(warped(frames));

  const Shape shape = {frames.shape()[0], warp.size[0], warp.size[1], frames.shape()[3]};
  const Tensor clip(dtype, shape, call.output().allocate(shape));
  for (std::int64_t i = 0; i < shape[0]; ++i)
    media::convert_into(warped(frames.row(i)), clip.row(i));
}

/// `keeps_size` says whether the output has the input's size, unless "size" is given.
Kernel warping_kernel(const Site& site, bool keeps_size,
                      Warp (*warp_for)(const Call&, const Shape& size)) {
  Type image = as_image(site.input());
  require(is_interleaved(image), "it needs an HWC image or an FHWC clip, and not {}", image.layout);
  const media::FilterKernel kernel = interpolation(site, "interp_type");
  require(kernel <= media::FilterKernel::bilinear,
          "interp_type must be INTERP_NN or INTERP_LINEAR");

  const std::size_t rows = image.shape.rank() - 3;
  const Shape size = warp_size(site, keeps_size ? Shape{image.shape[rows], image.shape[rows + 1]}
                                                : Shape{kVariable, kVariable});
  image.shape[rows] = size[0];
  image.shape[rows + 1] = size[1];
  image.dtype = site.dtype_or(image.dtype);
  return {{image}, [=](const Call& call) {
            const Shape shape = call.input().shape();
            warp_frames(call, warp_for(call, {shape[rows], shape[rows + 1]}),
                        kernel == media::FilterKernel::bilinear);
          }};
}

Warp affine_warp(const Call& call, const Shape& size) {
  const Tensor matrix = media::converted(
      call.input_count() == 2 ? call.input(1) : call.tensor("matrix"), DType::float64);
  if (!std::ranges::all_of(matrix.span<double>(), [](double x) { return std::isfinite(x); }))
    fail<DataError>("the matrix is not finite");
  const Affine map = affine_from(matrix.span<double>());
  return {call.flag("inverse_map") ? map : inverted(map), warp_size(call, size)};
}

/// Holds all of the turned image. Each side is as even or odd as the one that it is nearest to, so
/// that a small angle does not blur the image by half a pixel.
Shape rotated_size(const Affine& turn, const Shape& size) {
  const double along = std::abs(turn.xx);
  const double across = std::abs(turn.xy);
  Shape result;
  for (const std::size_t axis : {0, 1}) {
    const std::int64_t side =
        whole(std::ceil((along * size[axis]) + (across * size[1 - axis]) - 0.01));
    result.push_back(side + ((side + size[across <= along ? axis : 1 - axis]) % 2));
  }
  return result;
}

Warp rotating_warp(const Call& call, const Shape& size) {
  const Affine turn = rotation(call.number("angle"));
  const Shape out = warp_size(call, call.flag("keep_size") ? size : rotated_size(turn, size));
  return {
      translation(size[1] / 2.0, size[0] / 2.0) * turn * translation(out[1] / -2.0, out[0] / -2.0),
      out};
}

Kernel bind_warp_affine(const Site& site) {
  require((site.inputs.size() == 2) != site.has("matrix"),
          "give the matrix once, as an input or as a keyword");
  return warping_kernel(site, true, affine_warp);
}

Kernel bind_rotate(const Site& site) {
  require(!site.flag("keep_size") || !site.has("size"), "give keep_size or size, not both");
  return warping_kernel(site, site.flag("keep_size"), rotating_warp);
}

}  // namespace

Operators warp_operators() {
  const Parameters common = {numbers("size").per_sample(), number("fill_value"),
                             word("interp_type", "INTERP_LINEAR"), output_type()};
  return {
      {"warp_affine",
       "Warps an image or a clip by a matrix.",
       bind_warp_affine,
       Parameters{numbers("matrix").per_sample(), flag("inverse_map", true)} + common,
       {1, 2}},
      {"rotate", "Turns an image or a clip anticlockwise, in degrees.", bind_rotate,
       Parameters{number("angle").per_sample().required(), flag("keep_size")} + common},
  };
}

}  // namespace feedline::compat::dali

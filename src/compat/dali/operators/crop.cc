#include <algorithm>
#include <cmath>

#include "compat/dali/operators/families.h"
#include "compat/dali/operators/images.h"
#include "compat/dali/operators/windows.h"
#include "core/error.h"
#include "media/array/convert.h"

namespace feedline::compat::dali {
namespace {

/// For `crop` and `slice`.
Kernel cutting_kernel(const Site& site, const Type& input, const WindowRule& unbounded) {
  const WindowRule rule = bounded(unbounded, bounds_policy(site));
  const Type output{site.dtype_or(input.dtype), rule.size, input.layout};
  const bool fuses =
      is_interleaved(input) && input.dtype == DType::uint8 && output.dtype == DType::uint8;
  const Numbers fill = site.numbers("fill_values");

  const auto run = [=](Call& call) {
    const auto cut = [&](const Tensor& array, const Window& window) {
      if (window.lies_within(array.shape())) return call.give(media::cut(array, window, {}));
      call.give(media::cut(media::converted(array, output.dtype), window,
                           for_channels(fill, output.dtype, window.size, output.layout)));
    };
    if (!fuses) return cut(call.input(), rule.of(call.input().shape(), call));
    std::shared_ptr<ImagePlan> plan = call.image();
    const Window window = rule.of(plan->shape(), call);
    const std::optional<media::Rect> rect = as_rect(window, plan->shape());
    if (!rect) return cut(computed(*plan, DType::uint8), window);
    plan->crop(*rect);
    call.give(std::move(plan));
  };
  return {{output}, run, fuses, fuses};
}

Kernel bind_crop(const Site& site) {
  const Type input = as_image(site.input(), "DHWC");
  return cutting_kernel(site, input, crop_rule(site, input));
}

Kernel bind_slice(const Site& site) {
  return cutting_kernel(site, site.input(), slice_rule(site, site.input()));
}

Kernel bind_flip(const Site& site) {
  const Type image = as_image(site.input());
  if (is_interleaved(image) && image.dtype == DType::uint8) {
    const auto run = [](const Call& call) {
      std::shared_ptr<ImagePlan> plan = call.image();
      if (call.flag("horizontal")) plan->flip_horizontally();
      if (call.flag("vertical")) plan->flip_vertically();
      call.give(std::move(plan));
    };
    return {{image}, run, true, true};
  }
  return {{image}, [spatial = spatial_axes(image)](const Call& call) {
            static constexpr std::array kNames = {"depthwise", "vertical", "horizontal"};
            Axes axes;
            for (std::size_t i = 0; i < spatial.size(); ++i) {
              if (call.flag(kNames[3 - spatial.size() + i])) axes.push_back(spatial[i]);
            }
            call.give(media::flipped(call.input(), axes));
          }};
}

Kernel bind_paste(const Site& site) {
  Type image = as_image(site.input());
  require(image.layout == "HWC", "it needs an HWC image");
  image.shape[0] = image.shape[1] = kVariable;
  return {{image}, [](const Call& call) {
            const Tensor pixels = call.input();
            const auto ratio = static_cast<float>(call.number("ratio"));
            require(ratio >= 1, "ratio must be at least 1, got {}", ratio);
            Window window = Window::whole(pixels.shape());
            for (std::size_t axis = 0; axis < 2; ++axis) {
              const auto place = static_cast<float>(call.number(axis == 0 ? "paste_y" : "paste_x"));
              require(place >= 0 && place <= 1, "paste_x and paste_y must be from 0 to 1");
              const std::int64_t side = pixels.shape()[axis];
              window.size[axis] = std::max(whole(ratio * side), call.integer("min_canvas_size"));
              window.start[axis] = -whole(place * (window.size[axis] - side));
            }
            const Tensor fill =
                for_channels(call.numbers("fill_value"), pixels.dtype(), window.size, "HWC");
            call.give(media::cut(pixels, window, fill));
          }};
}

/// What `pad` can do without knowing the batch. The loader's collation does the rest.
Shape padded_shape(const Arguments& arguments, Shape shape, const Axes& axes) {
  const Numbers least = arguments.numbers("shape", axes.size());
  const Numbers align = arguments.numbers("align", axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    double extent = real(shape[axes[i]]);
    if (!least.empty() && !(least[i] <= extent) && !std::isnan(extent)) extent = least[i];
    require(align.empty() || !(align[i] < 1), "align must be positive");
    shape[axes[i]] = whole(align.empty() ? extent : std::ceil(extent / align[i]) * align[i]);
  }
  return shape;
}

Kernel bind_pad(const Site& site) {
  Type output = site.input();
  Axes axes = chosen_axes(site, output).value_or(Axes());
  if (axes.empty()) axes = all_axes(output);
  output.shape = padded_shape(site, output.shape, axes);
  return {{output}, [=](const Call& call) {
            const Tensor array = call.input();
            call.give(media::cut(array, Window::whole(padded_shape(call, array.shape(), axes)),
                                 media::filled(array.dtype(), {}, call.number("fill_value"))));
          }};
}

}  // namespace

Operators crop_operators() {
  const Parameters common =
      bounds_parameters() + Parameters{output_type(), word("image_type").tuning()};
  return {
      {"crop", "Cuts a window out of an image, a clip or a volume.", bind_crop,
       crop_parameters() + common},
      {"slice", "Cuts a window out of any axes.", bind_slice, slice_parameters() + common, {1, 3}},
      {"flip",
       "Mirrors an image, a clip or a volume.",
       bind_flip,
       {integer("horizontal", 1).per_sample(), integer("vertical", 0).per_sample(),
        integer("depthwise", 0).per_sample()}},
      {"paste",
       "Places an image on a larger background.",
       bind_paste,
       {number("ratio").per_sample().required(), integers("fill_value").required(),
        number("paste_x", 0.5).per_sample(), number("paste_y", 0.5).per_sample(),
        number("min_canvas_size", 0).per_sample(), integer("n_channels").tuning()}},
      {"pad", "Pads the end of each axis, by default to the batch's largest extent.", bind_pad,
       axis_parameters() +
           Parameters{integers("shape"), integers("align"), number("fill_value", 0)}},
  };
}

}  // namespace feedline::compat::dali

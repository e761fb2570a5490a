#include <algorithm>

#include "compat/dali/operators/families.h"
#include "compat/dali/operators/images.h"
#include "compat/dali/operators/windows.h"
#include "core/error.h"
#include "core/settings.h"
#include "media/array/filter.h"
#include "media/image/resize_request.h"

namespace feedline::compat::dali {
namespace {

using media::ResizeRequest;

media::Filter resize_filter(const Arguments& arguments) {
  const auto kernel = [&](const char* name) {
    return interpolation(arguments, arguments.has(name) ? name : "interp_type");
  };
  return media::Filter::of_dali(kernel("min_filter"), kernel("mag_filter"),
                                arguments.flag("antialias"));
}

ResizeRequest resize_request(const Arguments& arguments, std::size_t axes) {
  Numbers sides = {arguments.number("resize_y"), arguments.number("resize_x")};
  if (axes == 3) sides.insert(sides.begin(), arguments.number("resize_z"));
  return {.size = arguments.numbers("size", axes),
          .sides = sides,
          .shorter = arguments.number("resize_shorter"),
          .longer = arguments.number("resize_longer"),
          .mode = media::parse_resize_mode(arguments.word("mode")),
          .limit = arguments.numbers("max_size", axes),
          .region_start = arguments.numbers("roi_start", axes),
          .region_end = arguments.numbers("roi_end", axes),
          .region_is_relative = arguments.flag("roi_relative"),
          .keeps_exact_scale = arguments.flag("subpixel_scale")};
}

/// Says, for the spatial extents of one sample, what becomes of each.
using ChooseAxes = std::function<std::vector<media::Axis>(const Shape&, Call&)>;

Shape spatial_extents(const Shape& shape, const Axes& axes) {
  Shape extents;
  for (const std::size_t axis : axes) extents.push_back(shape[axis]);
  return extents;
}

Tensor resized(Tensor array, const Axes& axes, const std::vector<media::Axis>& changes,
               const media::Filter& filter) {
  // The outer axes come first, since their rows are long and fill the vectors.
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (changes[i].is_resized() || changes[i].flipped)
      array = media::filter_axis(array, axes[i], media::resize_taps(changes[i], filter));
  }
  return array;
}

/// `size` is what is known of the result's spatial extents.
Kernel resizing_kernel(const Site& site, const Type& input, const Shape& size,
                       const ChooseAxes& choose_axes) {
  const Axes axes = spatial_axes(input);
  Type output{site.dtype_or(input.dtype), input.shape, input.layout};
  for (std::size_t i = 0; i < axes.size(); ++i) output.shape[axes[i]] = size[i];
  const media::Filter filter = resize_filter(site);

  if (!is_interleaved(input) || input.dtype != DType::uint8 || output.dtype != DType::uint8) {
    return {{output}, [=](Call& call) {
              const Shape extents = spatial_extents(call.input().shape(), axes);
              call.give(resized(call.input(), axes, choose_axes(extents, call), filter));
            }};
  }
  const auto run = [=](Call& call) {
    std::shared_ptr<ImagePlan> plan = call.image();
    const std::vector<media::Axis> changes =
        choose_axes(spatial_extents(plan->shape(), axes), call);
    check_image_size(changes[0].count, changes[1].count);
    plan->resize(changes[0], changes[1], filter);
    call.give(std::move(plan));
  };
  return {{output}, run, true, true};
}

Kernel bind_resize(const Site& site) {
  const Type input = as_image(site.input());
  const Shape known = spatial_extents(input.shape, spatial_axes(input));
  const ResizeRequest request = resize_request(site, known.rank());
  request.check();
  return resizing_kernel(site, input, request.output_size(known),
                         [](const Shape& extents, const Call& call) {
                           return resize_request(call, extents.rank()).axes(extents);
                         });
}

Kernel bind_random_resized_crop(const Site& site) {
  const Type input = as_image(site.input());
  require(spatial_axes(input).size() == 2, "it does not work on volumes");
  const Numbers size = site.numbers("size", 2);
  require(!size.empty() && size[0] >= 1 && size[1] >= 1, "size must be positive");
  const WindowRule rule = random_crop_rule(site, {input.dtype, {kVariable, kVariable}, "HW"});
  return resizing_kernel(site, input, shape_from(size), [=](const Shape& extents, Call& call) {
    const Window window = rule.of(extents, call);
    const auto end = [&](std::size_t axis) { return real(window.start[axis] + window.size[axis]); };
    return ResizeRequest{.size = size,
                         .region_start = {real(window.start[0]), real(window.start[1])},
                         .region_end = {end(0), end(1)}}
        .axes(extents);
  });
}

}  // namespace

Operators resize_operators() {
  const Parameters filters = {word("interp_type", "INTERP_LINEAR"),
                              word("min_filter"),
                              word("mag_filter"),
                              flag("antialias", true),
                              output_type(),
                              integer("minibatch_size").tuning(),
                              integer("temp_buffer_hint").tuning()};
  return {
      {"resize", "Resizes an image, a clip or a volume.", bind_resize,
       Parameters{numbers("size").per_sample(), number("resize_x", 0).per_sample(),
                  number("resize_y", 0).per_sample(), number("resize_z", 0).per_sample(),
                  number("resize_shorter", 0).per_sample(), number("resize_longer", 0).per_sample(),
                  word("mode", "default"), numbers("max_size"), numbers("roi_start").per_sample(),
                  numbers("roi_end").per_sample(), flag("roi_relative"),
                  flag("subpixel_scale", true), word("image_type").tuning()} +
           filters},
      {.name = "random_resized_crop",
       .summary = "Resizes a part of random area and aspect.",
       .bind = bind_random_resized_crop,
       .parameters = Parameters{integers("size").required()} + random_crop_parameters() + filters,
       .is_random = true},
  };
}

}  // namespace feedline::compat::dali

#include <feedline/array.h>
#include <feedline/cuda.h>
#include <feedline/image.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "convert.h"
#include "op.h"

namespace feedline::python {
namespace {

using image::Fill;
using Name = std::string_view;
using Pair = std::array<int, 2>;
using Bounds = std::array<double, 2>;
using Sides = std::array<int, 4>;

image::Size size(Pair pair) { return {pair[0], pair[1]}; }
std::optional<image::Size> size(std::optional<Pair> pair) {
  return pair ? std::optional(size(*pair)) : std::nullopt;
}
image::Range range(Bounds bounds) { return {bounds[0], bounds[1]}; }
image::Padding padding(Sides sides) { return {sides[0], sides[1], sides[2], sides[3]}; }

image::Interpolation interpolation(Name name) {
  return choose<image::Interpolation>("interpolation", name, {"nearest", "bilinear", "bicubic"});
}

image::PaddingMode padding_mode(Name name) {
  return choose<image::PaddingMode>("padding_mode", name,
                                    {"constant", "edge", "reflect", "symmetric"});
}

Layout layout(Name name) {
  return static_cast<Layout>(1 +
                             choose<int>("layout", name, {"HWC", "CHW", "THWC", "TCHW", "CTHW"}));
}

void bind_geometry(nb::module_& module) {
  module.def(
      "resize",
      [](std::optional<Pair> exact, std::optional<int> shorter, std::optional<int> max_size,
         Name filter, bool antialias) {
        return OpHandle{
            image::resize({size(exact), shorter, max_size, interpolation(filter), antialias})};
      },
      nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("random_resize", [](int min_size, int max_size, Name filter, bool antialias) {
    return OpHandle{image::random_resize({min_size, max_size, interpolation(filter), antialias})};
  });
  module.def("center_crop", [](Pair crop) { return OpHandle{image::center_crop({size(crop)})}; });
  module.def(
      "random_crop", [](Pair crop, Sides sides, bool if_needed, const Fill& fill, Name mode) {
        return OpHandle{
            image::random_crop({size(crop), padding(sides), if_needed, fill, padding_mode(mode)})};
      });
  module.def("random_resized_crop",
             [](Pair crop, Bounds scale, Bounds ratio, Name filter, bool antialias) {
               return OpHandle{image::random_resized_crop(
                   {size(crop), range(scale), range(ratio), interpolation(filter), antialias})};
             });
  module.def("random_flip",
             [](double p, bool vertical) { return OpHandle{image::random_flip({p, vertical})}; });
  module.def("pad", [](Sides sides, const Fill& fill, Name mode) {
    return OpHandle{image::pad({padding(sides), fill, padding_mode(mode)})};
  });
}

void bind_color(nb::module_& module) {
  module.def("color_jitter", [](Bounds brightness, Bounds contrast, Bounds saturation, Bounds hue) {
    return OpHandle{
        image::color_jitter({range(brightness), range(contrast), range(saturation), range(hue)})};
  });
  module.def("random_grayscale", [](double p) { return OpHandle{image::random_grayscale({p})}; });
  module.def("gaussian_blur", [](Pair kernel, Bounds sigma) {
    return OpHandle{image::gaussian_blur({size(kernel), range(sigma)})};
  });
  module.def("solarize",
             [](double threshold, double p) { return OpHandle{image::solarize({threshold, p})}; });
  module.def("rand_augment", [](int count, int magnitude, int bins, Name filter, const Fill& fill) {
    return OpHandle{image::rand_augment({count, magnitude, bins, interpolation(filter), fill})};
  });
  module.def("random_erasing", [](double p, Bounds scale, Bounds ratio, const Fill& value) {
    return OpHandle{image::random_erasing({p, range(scale), range(ratio), value})};
  });
  module.def("normalize", [](const Fill& mean, const Fill& std, Name dtype, Name axes) {
    return OpHandle{image::normalize({mean, std, parse_dtype(dtype), layout(axes)})};
  });
}

void bind_array(nb::module_& module) {
  using Bound = std::optional<std::int64_t>;
  module.def("view", [](Name dtype, const std::vector<std::int64_t>& shape) {
    return OpHandle{array::view(parse_dtype(dtype), Shape(shape))};
  });
  module.def(
      "slice",
      [](Bound start, Bound stop, std::int64_t step, int axis) {
        return OpHandle{array::slice({start, stop, step, axis})};
      },
      nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("cast", [](Name dtype) { return OpHandle{array::cast(parse_dtype(dtype))}; });
  module.def("transpose",
             [](const std::vector<int>& axes) { return OpHandle{array::transpose(axes)}; });
  module.def("add", [](double value) { return OpHandle{array::add(value)}; });
  module.def("lookup", [](const nb::dict& given) {
    const Sample parts = to_sample(given);
    const auto part = [&](Name name) { return parts.contains(name) ? parts[name] : Tensor(); };
    return OpHandle{array::lookup({part("keys"), part("values"), part("default")})};
  });
  module.def("decode_npy", [](const nb::dict& declared) {
    const Schema schema = to_schema(declared);
    return OpHandle{
        array::decode_npy(schema.empty() ? std::nullopt : std::optional(schema.at(0).value))};
  });
}

}  // namespace

void bind_ops(nb::module_& module) {
  nb::class_<OpHandle>(module, "Op").def("describe", [](const OpHandle& self) {
    return self.op->describe();
  });
  module.def("random_apply", [](const std::vector<OpHandle>& ops, double p) {
    return OpHandle{random_apply(unwrap(ops), p)};
  });
  module.def(
      "decode",
      [](Name mode, std::optional<bool> orient, bool exact, bool allow_truncated,
         std::optional<Pair> shape, Name device, std::optional<int> max_value,
         std::optional<int> page) {
        return OpHandle{image::decode(
            {choose<image::Mode>("mode", mode, {"rgb", "gray", "unchanged"}), orient, exact,
             allow_truncated, size(shape), parse_device(device), max_value, page})};
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
      nb::arg().none(), nb::arg().none());
  bind_geometry(module);
  bind_color(module);
  bind_array(module);
}

}  // namespace feedline::python

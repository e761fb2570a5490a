#include "compat/dali/operators/affine.h"
#include "compat/dali/operators/families.h"
#include "media/array/convert.h"

namespace feedline::compat::dali {
namespace {

/// Gives the matrix that applies the inputs in turn and then `own`, or all of them in reverse.
void give_combined(const Call& call, const Affine& own) {
  Affine all;
  const auto append = [&](const Affine& next) {
    all = call.flag("reverse_order") ? all * next : next * all;
  };
  for (std::size_t i = 0; i < call.input_count(); ++i)
    append(affine_from(media::converted(call.input(i), DType::float64).span<double>()));
  append(own);
  call.give(
      Tensor::vector(Numbers{all.xx, all.xy, all.x0, all.yx, all.yy, all.y0}).reshaped({2, 3}));
}

/// The x and y of an argument.
Numbers point_of(const Arguments& arguments, const char* name) {
  Numbers point = arguments.numbers(name, 2);
  point.resize(2);
  return point;
}

Affine about_center(const Arguments& arguments, const Affine& map) {
  const Numbers center = point_of(arguments, "center");
  return translation(center[0], center[1]) * map * translation(-center[0], -center[1]);
}

Affine scaling_map(const Arguments& arguments) {
  const Numbers scale = point_of(arguments, "scale");
  return about_center(arguments, {.xx = scale[0], .yy = scale[1]});
}

Affine rotating_map(const Arguments& arguments) {
  return about_center(arguments, rotation(arguments.number("angle")));
}

Affine moving_map(const Arguments& arguments) {
  const Numbers offset = point_of(arguments, "offset");
  return translation(offset[0], offset[1]);
}

Affine shearing_map(const Arguments& arguments) {
  require(arguments.has("shear") != arguments.has("angles"), "give either shear or angles");
  Numbers shear = point_of(arguments, arguments.has("shear") ? "shear" : "angles");
  if (arguments.has("angles")) {
    for (double& angle : shear) angle = std::tan(angle * std::numbers::pi / 180);
  }
  return about_center(arguments, {.xy = shear[0], .yx = shear[1]});
}

Operator transform_operator(const char* name, const char* summary, Affine (*make)(const Arguments&),
                            const Parameters& parameters, Operator::InputCount inputs = {0, 1}) {
  const auto bind = [=](const Site& site) -> Kernel {
    make(site);
    return {{{DType::float32, {2, 3}, "**"}},
            [=](const Call& call) { give_combined(call, make(call)); }};
  };
  return {name, summary, bind, parameters + Parameters{flag("reverse_order")}, inputs};
}

}  // namespace

Operators transform_operators() {
  const Parameter center = numbers("center").per_sample();
  return {
      transform_operator("transforms.scale", "The matrix that scales the plane.", scaling_map,
                         {numbers("scale").per_sample().required(), center}),
      transform_operator("transforms.rotation", "The matrix that turns the plane.", rotating_map,
                         {number("angle").per_sample().required(), center}),
      transform_operator("transforms.translation", "The matrix that moves the plane.", moving_map,
                         {numbers("offset").per_sample().required()}),
      transform_operator("transforms.shear", "The matrix that shears the plane.", shearing_map,
                         {numbers("shear").per_sample(), numbers("angles").per_sample(), center}),
      transform_operator("transforms.combine", "The matrix that applies its inputs in turn.",
                         [](const Arguments&) { return Affine(); }, {}, {2, SIZE_MAX}),
  };
}

}  // namespace feedline::compat::dali

#include <algorithm>
#include <cmath>

#include "compat/dali/operators/axes.h"
#include "compat/dali/operators/families.h"
#include "core/error.h"
#include "media/array/convert.h"
#include "media/array/rearrange.h"

namespace feedline::compat::dali {
namespace {

double volume_of(const Shape& shape) { return shape.is_fixed() ? real(shape.elements()) : NAN; }

/// The extents that the arguments ask for, of which one may be negative.
Numbers asked_extents(const Arguments& arguments, const Shape& shape) {
  if (arguments.has("shape")) return arguments.numbers("shape");
  Numbers extents;
  for (const double axis : arguments.numbers("src_dims"))
    extents.push_back(axis < 0 ? 1 : real(shape[checked_axis(axis, shape.rank())]));
  if (!arguments.has("src_dims")) std::ranges::transform(shape, std::back_inserter(extents), real);
  if (!arguments.has("rel_shape")) return extents;

  Numbers factors = arguments.numbers("rel_shape");
  for (std::size_t i = 0; i < factors.size(); ++i) {
    require(i < extents.size() || !(factors[i] >= 0), "rel_shape has more axes than the input");
    if (factors[i] >= 0) factors[i] = std::round(factors[i] * extents[i]);
  }
  return factors;
}

/// Fills in a negative extent, so that there are `elements`.
Shape completed(Numbers extents, double elements) {
  const auto open = std::ranges::find_if(extents, [](double extent) { return extent < 0; });
  if (open != extents.end()) {
    *open = 1;
    const double others = volume_of(shape_from(extents));
    *open = others == 0 ? 0 : std::floor(elements / others);
  }
  const Shape shape = shape_from(extents);
  if (shape.is_fixed() && !std::isnan(elements) && volume_of(shape) != elements)
    fail<DataError>("{} elements do not fit the shape {}", elements, to_string(shape));
  return shape;
}

Kernel reshaping_kernel(const Site& site, DType dtype) {
  const Type& input = site.input();
  const bool has_shape = site.has("shape") || site.inputs.size() == 2;
  require(!has_shape || !(site.has("rel_shape") || site.has("src_dims")),
          "a shape excludes rel_shape and src_dims");
  const bool keeps_axes = !has_shape && !site.has("rel_shape") && !site.has("src_dims");
  const double ratio = real(item_size(input.dtype)) / real(item_size(dtype));
  const auto extents_for = [=](const Arguments& arguments, const Shape& shape) {
    Numbers extents = asked_extents(arguments, shape);
    if (keeps_axes && !extents.empty()) extents.back() = std::floor(extents.back() * ratio);
    return extents;
  };

  Numbers known = extents_for(site, input.shape);
  if (site.inputs.size() == 2) {
    require(site.input(1).shape.is_fixed(), "the shape must have as many numbers in each sample");
    known.assign(site.input(1).shape.elements(), NAN);
  }
  Type output{dtype, completed(known, volume_of(input.shape) * ratio)};
  const bool keeps_layout = !site.has("layout") && output.shape.rank() == input.shape.rank();
  output.layout =
      keeps_layout ? input.layout : checked_layout(site.word("layout"), output.shape.rank());

  return {{output}, [=](const Call& call) {
            const Tensor array = call.input();
            Numbers extents = extents_for(call, array.shape());
            if (call.input_count() == 2) {
              const Tensor given = media::converted(call.input(1), DType::float64);
              extents.assign(given.span<double>().begin(), given.span<double>().end());
            }
            const Shape shape = completed(extents, volume_of(array.shape()) * ratio);
            std::ranges::copy(array.bytes(), call.output().allocate(shape).data());
          }};
}

Kernel bind_squeeze(const Site& site) {
  const std::optional<Axes> axes = chosen_axes(site, site.input());
  require(axes.has_value(), "give axes or axis_names");
  return {{without_axes(site.input(), axes.value_or(Axes()))}, [axes](const Call& call) {
            const Tensor array = call.input();
            const Shape shape = without_axes({array.dtype(), array.shape()}, *axes).shape;
            if (shape.elements() != array.shape().elements())
              fail<DataError>("those axes of the shape {} are not all 1", to_string(array.shape()));
            call.give(array.reshaped(shape));
          }};
}

/// `input` with an extent of 1 at each of `axes`, which have `names` or none.
Type expanded(const Type& input, const Axes& axes, const std::string& names) {
  const bool has_layout = !names.empty() && input.layout.size() == input.shape.rank();
  Type output{input.dtype};
  for (std::size_t axis = 0, next = 0; axis < input.shape.rank() + axes.size(); ++axis) {
    const std::size_t place = std::ranges::find(axes, axis) - axes.begin();
    const bool is_new = place < axes.size();
    if (has_layout) output.layout += is_new ? names[place] : input.layout[next];
    output.shape.push_back(is_new ? 1 : input.shape[next++]);
  }
  return output;
}

Kernel bind_expand_dims(const Site& site) {
  const Numbers given = site.numbers("axes");
  Axes axes;
  for (const double axis : given) {
    axes.push_back(checked_axis(axis, site.input().shape.rank() + given.size()));
    require(std::ranges::count(axes, axes.back()) == 1, "axis {} is named twice", axis);
  }
  const std::string& names = checked_layout(site.word("new_axis_names"), axes.size());
  return {{expanded(site.input(), axes, names)}, [=](const Call& call) {
            const Tensor array = call.input();
            call.give(array.reshaped(expanded({array.dtype(), array.shape()}, axes, "").shape));
          }};
}

Kernel bind_transpose(const Site& site) {
  const Type& input = site.input();
  Axes order;
  for (const double axis : site.numbers("perm"))
    order.push_back(checked_axis(axis, input.shape.rank()));
  if (!site.has("perm")) std::ranges::reverse(order = all_axes(input));
  require(std::ranges::is_permutation(order, all_axes(input)),
          "perm must name each of the {} axes once", input.shape.rank());

  Type output{input.dtype, {}, input.layout};
  for (const std::size_t axis : order) {
    if (!input.layout.empty() && site.flag("transpose_layout"))
      output.layout[output.shape.rank()] = input.layout[axis];
    output.shape.push_back(input.shape[axis]);
  }
  if (!site.word("output_layout").empty())
    output.layout = checked_layout(site.word("output_layout"), order.size());
  return {{output}, [=](const Call& call) { call.give(media::permuted(call.input(), order)); }};
}

Kernel bind_shapes(const Site& site) {
  const Shape shape = {static_cast<std::int64_t>(site.input().shape.rank())};
  return {{{site.dtype_or(DType::int64), shape}}, [=](const Call& call) {
            call.give(Tensor::copy_of(DType::int64, shape, call.input().shape().begin()));
          }};
}

}  // namespace

Operators reshape_operators() {
  const Parameters shape = {integers("shape").per_sample(), numbers("rel_shape").per_sample(),
                            integers("src_dims"), word("layout")};
  return {
      {"reshape",
       "Gives the same values another shape or layout.",
       [](const Site& site) { return reshaping_kernel(site, site.input().dtype); },
       shape,
       {1, 2}},
      {"reinterpret",
       "Reads the same bytes as another type.",
       [](const Site& site) { return reshaping_kernel(site, site.dtype_or(site.input().dtype)); },
       shape + Parameters{output_type()},
       {1, 2}},
      {"squeeze", "Removes axes whose extent is 1.", bind_squeeze, axis_parameters()},
      {"expand_dims",
       "Adds axes whose extent is 1.",
       bind_expand_dims,
       {integers("axes").required(), word("new_axis_names")}},
      {"transpose",
       "Puts the axes in another order.",
       bind_transpose,
       {integers("perm"), flag("transpose_layout", true), word("output_layout")}},
      {"shapes", "Gives the input's shape.", bind_shapes, {output_type()}},
  };
}

}  // namespace feedline::compat::dali

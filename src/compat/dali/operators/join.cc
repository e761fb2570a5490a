#include <algorithm>

#include "compat/dali/operators/axes.h"
#include "compat/dali/operators/families.h"
#include "core/error.h"
#include "media/array/convert.h"
#include "media/array/rearrange.h"

// Operators that build an array from several, or from a table.
namespace feedline::compat::dali {
namespace {

Shape with_axis(const Shape& shape, std::size_t axis, std::int64_t extent) {
  Shape result(std::span(shape.begin(), axis));
  result.push_back(extent);
  for (std::size_t rest = axis; rest < shape.rank(); ++rest) result.push_back(shape[rest]);
  return result;
}

/// `layout` with the argument "axis_name" at `axis`. Without that, there is no layout.
std::string with_axis_name(const Site& site, std::string layout, std::size_t axis,
                           std::size_t rank) {
  const std::string& name = checked_layout(site.word("axis_name"), 1);
  return name.empty() || layout.size() != rank ? "" : layout.insert(axis, name);
}

Shape concatenated(const std::vector<Shape>& shapes, std::size_t axis) {
  Shape result = shapes[0];
  for (const Shape& shape : std::span(shapes).subspan(1)) {
    for (std::size_t i = 0; i < result.rank(); ++i) {
      if (i == axis) {
        result[i] = whole(real(result[i]) + real(shape[i]));
      } else if (result[i] == kVariable) {
        result[i] = shape[i];
      } else if (shape[i] != kVariable && shape[i] != result[i]) {
        fail<DataError>("the shapes {} and {} cannot be joined", to_string(shapes[0]),
                        to_string(shape));
      }
    }
  }
  return result;
}

/// With `adds_axis`, each input first gets a new axis there.
Kernel joining_kernel(const Site& site, std::size_t axis, bool adds_axis,
                      const std::string& layout) {
  const auto part_shape = [=](const Shape& shape) {
    return adds_axis ? with_axis(shape, axis, 1) : shape;
  };
  std::vector<Shape> known;
  for (const Type& input : site.inputs) {
    require(input.dtype == site.input().dtype && input.shape.rank() == site.input().shape.rank(),
            "all inputs must have one type and one number of axes");
    known.push_back(part_shape(input.shape));
  }
  const DType dtype = site.input().dtype;
  return {{{dtype, concatenated(known, axis), layout}}, [=](const Call& call) {
            std::vector<Shape> shapes;
            shapes.reserve(call.input_count());
            for (std::size_t i = 0; i < call.input_count(); ++i)
              shapes.push_back(part_shape(call.input(i).shape()));
            const Shape shape = concatenated(shapes, axis);
            const Tensor result(dtype, shape, call.output().allocate(shape));
            media::Window place = media::Window::whole(shape);
            for (std::size_t i = 0; i < shapes.size(); ++i) {
              place.size = shapes[i];
              media::assign(result, place, call.input(i).reshaped(shapes[i]));
              place.start[axis] += shapes[i][axis];
            }
          }};
}

Kernel bind_cat(const Site& site) {
  const Type& first = site.input();
  const std::string& name = checked_layout(site.word("axis_name"), 1);
  const std::size_t axis = name.empty() ? checked_axis(site.number("axis"), first.shape.rank())
                                        : axes_named(name, first)[0];
  return joining_kernel(site, axis, false, first.layout);
}

Kernel bind_stack(const Site& site) {
  const std::size_t rank = site.input().shape.rank();
  const std::size_t axis = checked_axis(site.number("axis"), rank + 1);
  return joining_kernel(site, axis, true, with_axis_name(site, site.input().layout, axis, rank));
}

Kernel bind_one_hot(const Site& site) {
  const Type& input = site.input();
  const std::int64_t classes = site.integer("num_classes");
  require(classes > 0, "num_classes must be positive");
  // A label of the shape (1) counts as a single one.
  const bool is_single =
      input.shape.is_fixed() && input.shape.elements() == 1 && site.number("axis") < 1;
  const Shape known = is_single ? Shape() : input.shape;
  const std::size_t axis = checked_axis(site.number("axis"), known.rank() + 1);
  const Type output{site.dtype_or(DType::float32), with_axis(known, axis, classes),
                    with_axis_name(site, is_single ? "" : input.layout, axis, known.rank())};
  const Tensor on = media::filled(output.dtype, {}, site.number("on_value"));

  return {
      {output}, [=](const Call& call) {
        const Tensor labels = media::converted(call.input(), DType::float64);
        const Shape shape = is_single ? Shape() : labels.shape();
        Tensor result =
            media::filled(output.dtype, with_axis(shape, axis, classes), call.number("off_value"));
        const std::int64_t inner = Shape(std::span(shape.begin() + axis, shape.end())).elements();
        std::int64_t i = 0;
        for (const double label : labels.span<double>()) {
          if (label > -1 && label < real(classes)) {
            const std::int64_t at = (((i / inner * classes) + whole(label)) * inner) + (i % inner);
            std::ranges::copy(on.bytes(), result.data() + (at * on.bytes().size()));
          }
          ++i;
        }
        call.give(std::move(result));
      }};
}

Kernel bind_lookup_table(const Site& site) {
  constexpr std::int32_t kKeys = 65536;
  const Type& input = site.input();
  require(!is_float(input.dtype), "it needs integers");
  const Numbers keys = site.numbers("keys");
  const Numbers values = site.numbers("values");
  require(keys.size() == values.size(), "keys and values must be equally long");
  // The last entry is for all other inputs.
  auto table = std::make_shared<std::vector<float>>(kKeys + 1, site.number("default_value"));
  for (std::size_t i = 0; i < keys.size(); ++i) {
    require(keys[i] >= 0 && keys[i] < kKeys, "keys must be from 0 to {}", kKeys - 1);
    (*table)[whole(keys[i])] = static_cast<float>(values[i]);
  }
  return {{{site.dtype_or(DType::float32), input.shape, input.layout}}, [=](const Call& call) {
            const Tensor found = media::converted(call.input(), DType::int32);
            Tensor result = Tensor::empty(DType::float32, found.shape());
            std::ranges::transform(
                found.span<std::int32_t>(), result.span<float>().begin(),
                [&](std::int32_t key) { return (*table)[key >= 0 && key < kKeys ? key : kKeys]; });
            call.give(std::move(result));
          }};
}

}  // namespace

Operators join_operators() {
  const Parameters axis = {integer("axis", 0), word("axis_name")};
  return {
      {"cat", "Joins its inputs along an axis.", bind_cat, axis, {1, SIZE_MAX}},
      {"stack", "Joins its inputs along a new axis.", bind_stack, axis, {1, SIZE_MAX}},
      {"one_hot",
       "Turns each label into a vector that marks its class.",
       bind_one_hot,
       {integer("num_classes").required(), integer("axis", -1), word("axis_name"),
        number("on_value", 1), number("off_value", 0), output_type()}},
      {"lookup_table",
       "Replaces each integer by its value in a table.",
       bind_lookup_table,
       {integers("keys"), numbers("values"), number("default_value", 0), output_type()}},
  };
}

}  // namespace feedline::compat::dali

#include <algorithm>
#include <cmath>

#include "compat/dali/operators/axes.h"
#include "compat/dali/operators/families.h"
#include "core/error.h"
#include "media/array/arithmetic.h"
#include "media/array/convert.h"

namespace feedline::compat::dali {
namespace {

/// `shape` with an extent of 1 on those axes.
Shape collapsed(Shape shape, const Axes& axes) {
  for (const std::size_t axis : axes) shape[axis] = 1;
  return shape;
}

DType working_float(const Tensor& values) {
  return values.dtype() == DType::float64 ? DType::float64 : DType::float32;
}

/// The sum over the axes on which `shape` has a 1, over their elements less `ddof`, in float64.
Tensor mean_of(const Tensor& values, const Shape& shape, double ddof = 0) {
  Tensor sums =
      media::converted(media::reduce(media::Reduction::sum, values, shape), DType::float64);
  const double count = (real(values.shape().elements()) / real(shape.elements())) - ddof;
  for (double& sum : sums.span<double>()) sum = count > 0 ? sum / count : 0;
  return sums;
}

Tensor mean_square_of(const Tensor& values, const Shape& shape, double ddof = 0) {
  return mean_of(media::combine(media::Binary::multiply, values, values, working_float(values)),
                 shape, ddof);
}

Tensor root_of(Tensor squares) {
  for (double& square : squares.span<double>()) square = std::sqrt(square);
  return squares;
}

Tensor centered(const Tensor& values, const Tensor& mean) {
  Tensor result = media::combine(media::Binary::subtract, values, mean, working_float(values));
  if (result.shape() != values.shape())
    fail<DataError>("a mean of {} does not fit {}", to_string(mean.shape()),
                    to_string(values.shape()));
  return result;
}

Tensor variance_of(const Call& call, const Shape& shape) {
  const Tensor mean = call.input(1);
  const bool fits = mean.shape().elements() == shape.elements();
  return mean_square_of(centered(call.input(), fits ? mean.reshaped(shape) : mean), shape,
                        call.number("ddof"));
}

using Reduce = Tensor (*)(const Call&, const Shape& collapsed);

template <media::Reduction kOp>
Tensor plain_reduction(const Call& call, const Shape& shape) {
  return media::reduce(kOp, call.input(), shape);
}

DType same_type(const Site& site) { return site.input().dtype; }

DType float_type(const Site& site) {
  return site.input().dtype == DType::float64 ? DType::float64 : DType::float32;
}

DType mean_type(const Site& site) { return site.dtype_or(float_type(site)); }

DType sum_type(const Site& site) {
  const DType input = site.input().dtype;
  return site.dtype_or(is_float(input)         ? input
                       : input >= DType::uint8 ? DType::uint64
                                               : DType::int64);
}

Operator reduction_operator(const std::string& name, const char* summary, Reduce reduce,
                            DType (*type_for)(const Site&), const Parameters& own = {},
                            std::size_t inputs = 1) {
  const auto bind = [=](const Site& site) -> Kernel {
    const Type& input = site.input();
    const Axes axes = chosen_axes(site, input).value_or(all_axes(input));
    const Axes dropped = site.flag("keep_dims") ? Axes() : axes;
    const Type kept{type_for(site), collapsed(input.shape, axes), input.layout};
    return {{without_axes(kept, dropped)}, [=](const Call& call) {
              const Shape shape = collapsed(call.input().shape(), axes);
              call.give(reduce(call, shape).reshaped(without_axes({{}, shape}, dropped).shape));
            }};
  };
  return {"reductions." + name,
          summary,
          bind,
          axis_parameters() + Parameters{flag("keep_dims")} + own,
          {inputs}};
}

/// The shape of a sample's mean and deviation.
Shape statistics_shape(const Call& call, const std::optional<Axes>& axes) {
  const Shape shape = call.input().shape();
  if (axes) return collapsed(shape, *axes);
  for (const char* name : {"mean", "stddev"}) {
    if (call.has(name) && call.tensor(name).shape().rank() == shape.rank())
      return call.tensor(name).shape();
  }
  return collapsed(shape, all_axes({{}, shape}));
}

void normalize_sample(const Call& call, const std::optional<Axes>& axes) {
  const Tensor values = call.input();
  const Shape shape = statistics_shape(call, axes);
  const auto given = [&](const char* name) {
    const Tensor numbers = media::converted(call.tensor(name), DType::float64);
    if (numbers.shape().elements() == 1)
      return media::filled(DType::float64, shape, numbers.item<double>());
    if (numbers.shape() != shape)
      fail<DataError>("{} has the shape {}, and not {}", name, to_string(numbers.shape()),
                      to_string(shape));
    return numbers.clone();
  };
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != 1 && shape[axis] != values.shape()[axis])
      fail<DataError>("statistics of {} do not fit {}", to_string(shape),
                      to_string(values.shape()));
  }
  Tensor result = centered(values, call.has("mean") ? given("mean") : mean_of(values, shape));
  const Tensor factors = call.has("stddev")
                             ? given("stddev")
                             : root_of(mean_square_of(result, shape, call.number("ddof")));
  const double scale = call.number("scale");
  const double epsilon = call.number("epsilon");
  for (double& factor : factors.span<double>()) {
    const double deviation = std::sqrt((factor * factor) + epsilon);
    factor = deviation == 0 ? 0 : scale / deviation;
  }
  result = media::combine(media::Binary::multiply, result, factors, result.dtype());
  if (call.has("shift"))
    result = media::combine(media::Binary::add, result, call.tensor("shift"), result.dtype());
  call.give(std::move(result));
}

Kernel bind_normalize(const Site& site) {
  require(!site.flag("batch"), "batch=True is not supported: give mean and stddev");
  require(site.number("epsilon") >= 0 && site.number("ddof") >= 0,
          "epsilon and ddof must not be negative");
  const Type& input = site.input();
  return {{{site.dtype_or(DType::float32), input.shape, input.layout}},
          [axes = chosen_axes(site, input)](const Call& call) { normalize_sample(call, axes); }};
}

}  // namespace

Operators reduction_operators() {
  using enum media::Reduction;
  return {
      reduction_operator("sum", "The sum.", plain_reduction<sum>, sum_type, {output_type()}),
      reduction_operator("min", "The least value.", plain_reduction<minimum>, same_type),
      reduction_operator("max", "The greatest value.", plain_reduction<maximum>, same_type),
      reduction_operator(
          "mean", "The mean.",
          [](const Call& call, const Shape& shape) { return mean_of(call.input(), shape); },
          mean_type, {output_type()}),
      reduction_operator(
          "mean_square", "The mean of the squares.",
          [](const Call& call, const Shape& shape) { return mean_square_of(call.input(), shape); },
          mean_type, {output_type()}),
      reduction_operator("rms", "The root of the mean of the squares.",
                         [](const Call& call, const Shape& shape) {
                           return root_of(mean_square_of(call.input(), shape));
                         },
                         mean_type, {output_type()}),
      reduction_operator("variance", "The variance about the second input.", variance_of,
                         float_type, {integer("ddof", 0)}, 2),
      reduction_operator(
          "std_dev", "The deviation about the second input.",
          [](const Call& call, const Shape& shape) { return root_of(variance_of(call, shape)); },
          float_type, {integer("ddof", 0)}, 2),
      {"normalize", "Subtracts a mean and divides by a deviation, by default the sample's own.",
       bind_normalize,
       axis_parameters() + Parameters{number("mean").per_sample(), number("stddev").per_sample(),
                                      integer("ddof", 0), number("epsilon", 0), number("scale", 1),
                                      number("shift", 0), flag("batch"), output_type()}},
  };
}

}  // namespace feedline::compat::dali

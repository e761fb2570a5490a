#include "media/array/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "compat/dali/operators/families.h"
#include "core/error.h"
#include "media/array/broadcast.h"
#include "media/array/convert.h"

namespace feedline::compat::dali {
namespace {

using media::Binary;

bool is_unsigned(DType dtype) { return dtype >= DType::uint8 && dtype <= DType::uint64; }

/// A float beats any integer, and a signed and an unsigned integer give a signed one that holds
/// both.
DType promoted(DType a, DType b) {
  if (is_float(a) || is_float(b) || a == DType::boolean || b == DType::boolean ||
      is_unsigned(a) == is_unsigned(b)) {
    return std::max(a, b);
  }
  const std::size_t bytes = std::max(item_size(std::min(a, b)), 2 * item_size(std::max(a, b)));
  return bytes == 2 ? DType::int16 : bytes == 4 ? DType::int32 : DType::int64;
}

DType as_float(DType dtype) { return is_float(dtype) ? dtype : DType::float32; }

Kernel bind_binary(const Site& site, Binary op, bool needs_floats) {
  const Type& a = site.input(0);
  const Type& b = site.input(1);
  require(std::max(a.dtype, b.dtype) <= DType::float64, "it takes real numbers of one type");
  const DType dtype =
      needs_floats ? as_float(promoted(a.dtype, b.dtype)) : promoted(a.dtype, b.dtype);
  const bool is_bitwise = op >= Binary::bit_and && op <= Binary::bit_xor;
  require(!is_bitwise || !is_float(dtype), "it does not work on floats");
  require(dtype != DType::boolean || op == Binary::multiply || op >= Binary::minimum,
          "it does not work on two bools: cast one of them");

  Type output{is_comparison(op) ? DType::boolean : dtype, media::broadcast_shape(a.shape, b.shape)};
  for (const Type& input : site.inputs) {
    if (input.layout.size() != output.shape.rank()) continue;
    require(output.layout.empty() || output.layout == input.layout,
            "the layouts '{}' and '{}' differ", output.layout, input.layout);
    output.layout = input.layout;
  }
  return {{output}, [=](const Call& call) {
            call.give(media::combine(op, call.input(0), call.input(1), dtype));
          }};
}

Operator binary_operator(const std::string& name, Binary op, bool needs_floats = false) {
  return {"_" + name,
          "",
          [=](const Site& site) { return bind_binary(site, op, needs_floats); },
          {},
          {2}};
}

/// `function` takes a float or a double.
template <class Function>
Operator float_function(const std::string& name, Function function) {
  const auto bind = [=](const Site& site) -> Kernel {
    const Type& input = site.input();
    return {{{as_float(input.dtype), input.shape, input.layout}}, [=](const Call& call) {
              const auto apply = [&]<class T>(T) {
                const Tensor values = media::converted(call.input(), dtype_of<T>());
                Tensor result = Tensor::empty(values.dtype(), values.shape());
                std::ranges::transform(values.span<T>(), result.span<T>().begin(), function);
                return result;
              };
              call.give(call.input().dtype() == DType::float64 ? apply(0.0) : apply(0.0F));
            }};
  };
  return {"_" + name, "", bind};
}

Tensor negated(const Tensor& values) {
  return media::combine(Binary::subtract, media::filled(values.dtype(), {}, 0), values,
                        values.dtype());
}

Kernel bind_negative(const Site& site) {
  require(site.input().dtype != DType::boolean, "it does not work on bools");
  return {{site.input()}, [](const Call& call) { call.give(negated(call.input())); }};
}

Kernel bind_absolute(const Site& site) {
  return {{site.input()}, [](const Call& call) {
            const Tensor values = call.input();
            if (is_unsigned(values.dtype()) || values.dtype() == DType::boolean)
              return call.give(values);
            call.give(media::combine(Binary::maximum, values, negated(values), values.dtype()));
          }};
}

Kernel casting_kernel(const Type& input, DType dtype) {
  return {{{dtype, input.shape, input.layout}}, [](const Call& call) { call.give(call.input()); }};
}

}  // namespace

#define FEEDLINE_FROM_CMATH(name) float_function(#name, [](auto x) { return std::name(x); })

Operators arithmetic_operators() {
  return {
      {"cast",
       "Converts to another type, rounding and clamping.",
       [](const Site& site) { return casting_kernel(site.input(), site.dtype_or({})); },
       {output_type().required()}},
      {"cast_like",
       "Converts to the type of the second input.",
       [](const Site& site) { return casting_kernel(site.input(), site.input(1).dtype); },
       {},
       {2}},
      {"copy", "Gives its input.",
       [](const Site& site) { return casting_kernel(site.input(), site.input().dtype); }},
      {"_neg", "", bind_negative},
      {"_abs", "", bind_absolute},
      binary_operator("add", Binary::add),
      binary_operator("sub", Binary::subtract),
      binary_operator("mul", Binary::multiply),
      binary_operator("div", Binary::divide),
      binary_operator("fdiv", Binary::divide, true),
      binary_operator("mod", Binary::remainder),
      binary_operator("pow", Binary::power),
      binary_operator("fpow", Binary::power, true),
      binary_operator("min", Binary::minimum),
      binary_operator("max", Binary::maximum),
      binary_operator("atan2", Binary::arc_tangent, true),
      binary_operator("and", Binary::bit_and),
      binary_operator("or", Binary::bit_or),
      binary_operator("xor", Binary::bit_xor),
      binary_operator("eq", Binary::equal),
      binary_operator("ne", Binary::not_equal),
      binary_operator("lt", Binary::less),
      binary_operator("le", Binary::less_or_equal),
      float_function("rsqrt", [](auto x) { return 1 / std::sqrt(x); }),
      FEEDLINE_FROM_CMATH(sqrt),
      FEEDLINE_FROM_CMATH(cbrt),
      FEEDLINE_FROM_CMATH(exp),
      FEEDLINE_FROM_CMATH(log),
      FEEDLINE_FROM_CMATH(log2),
      FEEDLINE_FROM_CMATH(log10),
      FEEDLINE_FROM_CMATH(fabs),
      FEEDLINE_FROM_CMATH(floor),
      FEEDLINE_FROM_CMATH(ceil),
      FEEDLINE_FROM_CMATH(sin),
      FEEDLINE_FROM_CMATH(cos),
      FEEDLINE_FROM_CMATH(tan),
      FEEDLINE_FROM_CMATH(asin),
      FEEDLINE_FROM_CMATH(acos),
      FEEDLINE_FROM_CMATH(atan),
      FEEDLINE_FROM_CMATH(sinh),
      FEEDLINE_FROM_CMATH(cosh),
      FEEDLINE_FROM_CMATH(tanh),
      FEEDLINE_FROM_CMATH(asinh),
      FEEDLINE_FROM_CMATH(acosh),
      FEEDLINE_FROM_CMATH(atanh),
  };
}

#undef FEEDLINE_FROM_CMATH

}  // namespace feedline::compat::dali

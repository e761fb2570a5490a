#include "compat/dali/operators/axes.h"
#include "compat/dali/operators/families.h"
#include "core/error.h"
#include "media/array/convert.h"

namespace feedline::compat::dali {
namespace {

Kernel bind_constant(const Site& site) {
  require(site.constant.dtype() <= DType::float64, "a constant must hold real numbers");
  const Tensor value = media::converted(site.constant, site.dtype_or(site.constant.dtype()));
  const std::string& layout = checked_layout(site.word("layout"), value.shape().rank());
  return {{{value.dtype(), value.shape(), layout}}, [=](const Call& call) { call.give(value); }};
}

double only_number(const Tensor& value) {
  if (value.shape().elements() != 1)
    fail<DataError>("a condition must be one number, not {}", to_string(value.shape()));
  return media::converted(value, DType::float64).item<double>();
}

Kernel bind_truth(const Site& /*site*/) {
  return {{{DType::int32}}, [](const Call& call) {
            call.give(Tensor::scalar<std::int32_t>(only_number(call.input()) != 0 ? 1 : 0));
          }};
}

Kernel bind_case(const Site& /*site*/) {
  return {{{DType::int32}}, [](const Call& call) {
            const double chosen = only_number(call.input());
            if (!(chosen >= 0 && chosen < call.number("count")))
              fail<DataError>("there is no choice {} among {}", chosen, call.number("count"));
            call.give(Tensor::scalar(static_cast<std::int32_t>(chosen)));
          }};
}

Kernel bind_merge(const Site& site) {
  Type output = site.input(1);
  for (const Type& other : std::span(site.inputs).subspan(2)) {
    require(other.dtype == output.dtype && other.shape.rank() == output.shape.rank(),
            "one branch gives {}, and another {}", to_string(Feature{output.dtype, output.shape}),
            to_string(Feature{other.dtype, other.shape}));
    require(other.layout.empty() || output.layout.empty() || other.layout == output.layout,
            "one branch gives the layout '{}', and another '{}'", output.layout, other.layout);
    if (output.layout.empty()) output.layout = other.layout;
    for (std::size_t axis = 0; axis < output.shape.rank(); ++axis) {
      if (other.shape[axis] != output.shape[axis]) output.shape[axis] = kVariable;
    }
  }
  return {{output},
          [](const Call& call) { call.give(call.input(1 + call.input().item<std::int32_t>())); }};
}

}  // namespace

Operators control_operators() {
  return {
      {"_constant", "", bind_constant, {output_type(), word("layout")}, {0}},
      {"_truth", "The guard of an if: 1 unless the input is 0.", bind_truth},
      {"_case", "The guard of a choice among several.", bind_case, {integer("count").required()}},
      {"_merge", "After a guard, the value of each case.", bind_merge, {}, {2, SIZE_MAX}},
  };
}

}  // namespace feedline::compat::dali

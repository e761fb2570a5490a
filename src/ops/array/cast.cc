#include <feedline/array.h>
#include <feedline/op_registry.h>

#include "core/classes.h"
#include "core/features.h"
#include "core/visit.h"
#include "ops/array/elements.h"

namespace feedline::array {
namespace {

struct CastOptions {
  DType dtype;
};

class Cast final : public Op {
 public:
  explicit Cast(const CastOptions& options) : dtype_(options.dtype) {
    require(is_real(dtype_), "cannot cast to {}", to_string(dtype_));
  }

  Feature output(const Feature& input) const override {
    require_real(input);
    Feature result = elementwise(input, dtype_);
    if (result.classes && dtype_ == DType::boolean) result.classes = result.classes->outdated();
    return result;
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const std::span<std::byte> out = output.allocate(dtype_, input.shape());
    visit_real(input.dtype(), [&]<class From>(From /*type*/) {
      visit_real(dtype_, [&]<class To>(To /*type*/) {
        transform<From, To>(input, out, [](From value) { return convert<To>(value); });
      });
    });
  }

 private:
  DType dtype_;
};

}  // namespace

OpDefinition cast_op() {
  using O = CastOptions;
  return {
      .name = "array.cast",
      .summary =
          "Converts the values to another type.\n\nA value that an integer type cannot hold is a "
          "data error, and never wraps.",
      .options = {{"dtype", &O::dtype, kRequired, "The result's type."}},
      .factory = constructor<Cast, O>()};
}

OpPtr cast(DType dtype) { return cast_op().create_from(CastOptions{dtype}); }

}  // namespace feedline::array

#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <cmath>

#include "core/features.h"
#include "core/visit.h"
#include "ops/array/elements.h"

namespace feedline::array {
namespace {

struct MultiplyOptions {
  double value;
};

class Multiply final : public Op {
 public:
  explicit Multiply(const MultiplyOptions& options) : value_(options.value) {}

  Feature output(const Feature& input) const override {
    require_real(input);
    require(input.dtype != DType::boolean && (is_float(input.dtype) || is_whole(value_)),
            "cannot multiply {} by {}: cast first", to_string(input.dtype), value_);
    if (value_ == 1) return elementwise(input, input.dtype);
    Feature result = substituted(input, input.dtype, input.shape, "multiply");
    // Pixels that were cast and divided by 255 must not be divided again by `normalize`.
    if (is_float(input.dtype)) result.white = std::abs(input.white * value_);
    return result;
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const std::span<std::byte> out = output.allocate(input.dtype(), input.shape());
    visit_real(input.dtype(), [&]<class T>(T /*type*/) {
      transform<T, T>(input, out, [&](T value) { return times(value); });
    });
  }

 private:
  template <class T>
  T times(T value) const {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      T product{};
      if (__builtin_mul_overflow(value, static_cast<std::int64_t>(value_), &product))
        fail<DataError>("{} cannot hold {} * {}", to_string(dtype_of<T>()), +value, value_);
      return product;
    } else {
      return convert<T>(convert<Widened<T>>(value) * static_cast<Widened<T>>(value_));
    }
  }

  double value_;
};

}  // namespace

OpDefinition multiply_op() {
  using O = MultiplyOptions;
  return {.name = "array.multiply",
          .summary =
              "Multiplies by a number and keeps the type.\n\nA product that an integer type "
              "cannot hold is a data error.",
          .options = {{"value", &O::value, kRequired, "The factor."}},
          .factory = constructor<Multiply, O>()};
}

OpPtr multiply(double value) { return multiply_op().create_from(MultiplyOptions{value}); }

}  // namespace feedline::array

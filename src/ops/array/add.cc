#include <feedline/array.h>
#include <feedline/op_registry.h>

#include <cmath>

#include "core/classes.h"
#include "core/features.h"
#include "core/visit.h"
#include "ops/array/elements.h"

namespace feedline::array {
namespace {

struct AddOptions {
  double value;
};

class Add final : public Op {
 public:
  explicit Add(const AddOptions& options) : value_(options.value) {}

  Feature output(const Feature& input) const override {
    require_real(input);
    require(is_float(input.dtype) || is_whole(value_), "cannot add {} to {}: cast first", value_,
            to_string(input.dtype));
    require(input.dtype != DType::boolean, "cannot add to bool: cast first");
    Feature result = elementwise(input, input.dtype);
    if (!input.classes) return result;
    const bool is_shift = is_whole(value_) && std::abs(value_) < INT32_MAX;
    const auto shifted = [&](std::int64_t label) { return label + static_cast<int>(value_); };
    result.classes = is_shift ? input.classes->renumbered(shifted) : input.classes->outdated();
    return result;
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const std::span<std::byte> out = output.allocate(input.dtype(), input.shape());
    visit_real(input.dtype(), [&]<class T>(T /*type*/) {
      transform<T, T>(input, out, [&](T value) { return plus(value); });
    });
  }

 private:
  template <class T>
  T plus(T value) const {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      T sum{};
      if (__builtin_add_overflow(value, static_cast<std::int64_t>(value_), &sum))
        fail<DataError>("{} cannot hold {} + {}", to_string(dtype_of<T>()), +value, value_);
      return sum;
    } else {
      return convert<T>(convert<Widened<T>>(value) + static_cast<Widened<T>>(value_));
    }
  }

  double value_;
};

}  // namespace

OpDefinition add_op() {
  using O = AddOptions;
  return {
      .name = "array.add",
      .summary =
          "Adds a number and keeps the type, as in `add(-1)` for labels that count from 1.\n\nA "
          "sum that an integer type cannot hold is a data error.",
      .options = {{"value", &O::value, kRequired, "The number to add."}},
      .factory = constructor<Add, O>()};
}

OpPtr add(double value) { return add_op().create_from(AddOptions{value}); }

}  // namespace feedline::array

#include <feedline/array.h>
#include <feedline/op_registry.h>

#include "core/classes.h"
#include "core/features.h"
#include "core/visit.h"
#include "ops/array/elements.h"

namespace feedline::array {
namespace {

class Clip final : public Op {
 public:
  explicit Clip(const ClipOptions& options)
      : low_(options.min.value_or(-HUGE_VAL)), high_(options.max.value_or(HUGE_VAL)) {
    require(options.min || options.max, "give min, max or both");
    require(low_ <= high_, "min must not exceed max, got {} and {}", low_, high_);
  }

  Feature output(const Feature& input) const override {
    require_real(input);
    for (const double bound : {low_, high_}) {
      require(is_float(input.dtype) || std::isinf(bound) || is_whole(bound),
              "cannot clip {} to {}: cast first", to_string(input.dtype), bound);
    }
    Feature result = elementwise(input, input.dtype);
    if (result.classes) result.classes = result.classes->outdated();
    return result;
  }

  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    const std::span<std::byte> out = output.allocate(input.dtype(), input.shape());
    visit_real(input.dtype(), [&]<class T>(T /*type*/) {
      using Compared = std::conditional_t<std::is_class_v<T>, float, T>;
      const auto low = bound_in<Compared>(low_, low_ < 0);
      const auto high = bound_in<Compared>(high_, high_ > 0);
      transform<T, T>(input, out, [=](T value) {
        return convert<T>(std::min(std::max(convert<Compared>(value), low), high));
      });
    });
  }

 private:
  /// A bound that lies beyond the type's range on its own side has no effect.
  template <class T>
  static T bound_in(double bound, bool may_saturate) {
    using Limits = std::numeric_limits<T>;
    if (std::is_integral_v<T> && may_saturate) {
      if (bound <= static_cast<double>(Limits::lowest())) return Limits::lowest();
      if (bound >= static_cast<double>(Limits::max())) return Limits::max();
    }
    return convert<T>(bound);
  }

  double low_;
  double high_;
};

}  // namespace

OpDefinition clip_op() {
  using O = ClipOptions;
  return {.name = "array.clip",
          .summary = "Limits the values to a range, and keeps the type.",
          .options = {{"min", &O::min, Value(), "The least value."},
                      {"max", &O::max, Value(), "The greatest value."}},
          .factory = constructor<Clip, O>()};
}

OpPtr clip(const ClipOptions& options) { return clip_op().create_from(options); }

}  // namespace feedline::array

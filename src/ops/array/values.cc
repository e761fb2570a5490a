// The ops that compute with each element.

#include <feedline/array.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/classes.h"
#include "core/features.h"
#include "core/visit.h"

namespace feedline::array {
namespace {

bool is_real(DType dtype) { return dtype <= DType::float64; }

void require_real(const Feature& input) {
  require(is_real(input.dtype) || input.dtype == DType::any, "it needs real numbers, not {}",
          to_string(input));
}

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_class_v<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(value));
  } else {
    if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> &&
                  !std::is_same_v<From, bool>) {
      using Limits = std::numeric_limits<To>;
      bool fits = false;
      if constexpr (std::is_integral_v<From>) {
        fits = std::in_range<To>(value);
      } else {
        fits = std::trunc(value) >= static_cast<double>(Limits::min()) &&
               value < std::ldexp(1.0, Limits::digits);
      }
      if (!fits)
        fail<DataError>("{} cannot hold {}", to_string(dtype_of<To>()), static_cast<double>(value));
    }
    return static_cast<To>(value);
  }
}

template <class From, class To, class Change>
void transform(const Tensor& input, std::span<std::byte> out, const Change& change) {
  const auto* from = reinterpret_cast<const From*>(input.data());
  std::transform(from, from + input.shape().elements(), reinterpret_cast<To*>(out.data()), change);
}

class Cast final : public Op {
 public:
  explicit Cast(DType dtype) : dtype_(dtype) {
    require(is_real(dtype), "cannot cast to {}", to_string(dtype));
  }

  std::string describe() const override { return fmt::format("cast('{}')", to_string(dtype_)); }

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

class Add final : public Op {
 public:
  explicit Add(double value) : value_(value) {}

  std::string describe() const override { return fmt::format("add({})", value_); }

  Feature output(const Feature& input) const override {
    require_real(input);
    require(is_float(input.dtype) || (value_ == std::trunc(value_) && std::abs(value_) < 0x1p63),
            "cannot add {} to {}: cast first", value_, to_string(input.dtype));
    require(input.dtype != DType::boolean, "cannot add to bool: cast first");
    Feature result = elementwise(input, input.dtype);
    if (!input.classes) return result;
    const bool is_whole = value_ == std::trunc(value_) && std::abs(value_) < INT32_MAX;
    const auto shifted = [&](std::int64_t label) { return label + static_cast<int>(value_); };
    result.classes = is_whole ? input.classes->renumbered(shifted) : input.classes->outdated();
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
      using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
      return convert<T>(convert<Wide>(value) + static_cast<Wide>(value_));
    }
  }

  double value_;
};

}  // namespace

OpPtr cast(DType dtype) { return std::make_shared<Cast>(dtype); }

OpPtr add(double value) { return std::make_shared<Add>(value); }

}  // namespace feedline::array

#include <feedline/tensor.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/visit.h"

namespace feedline {
namespace {

// Holds every int64, uint64 and double exactly, on x86-64 and on Arm.
using Wide = long double;

template <class T>
Wide widen(T value) {
  if constexpr (std::is_class_v<T>) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}

template <class T>
T narrow(Wide value) {
  if constexpr (std::is_class_v<T>) {
    return T(static_cast<float>(value));
  } else {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      if (!(value >= Limits::min() && value <= Limits::max()) || value != std::trunc(value)) {
        fail<DataError>("{} cannot hold {}", to_string(dtype_of<T>()), static_cast<double>(value));
      }
    }
    return static_cast<T>(value);
  }
}

}  // namespace

Tensor Tensor::to(DType dtype) const {
  if (dtype == dtype_) return *this;
  require(device_.kind == Device::Kind::cpu, "a tensor on a GPU cannot be converted");
  visit_real(dtype, [](auto /*type*/) {});
  visit_real(dtype_, [](auto /*type*/) {});

  Tensor result = empty(dtype, shape_);
  std::array<Wide, 256> chunk;
  const std::int64_t total = shape_.elements();
  for (std::int64_t done = 0; done < total; done += std::ssize(chunk)) {
    const std::int64_t count = std::min(std::ssize(chunk), total - done);
    visit_real(dtype_, [&]<class T>(T /*type*/) {
      const T* from = reinterpret_cast<const T*>(data()) + done;
      std::transform(from, from + count, chunk.begin(), widen<T>);
    });
    visit_real(dtype, [&]<class T>(T /*type*/) {
      T* into = reinterpret_cast<T*>(result.data()) + done;
      std::transform(chunk.begin(), chunk.begin() + count, into, narrow<T>);
    });
  }
  return result;
}

}  // namespace feedline

#pragma once

#include <feedline/dtype.h>

#include "core/error.h"
#include "core/half.h"

namespace feedline {

/// Calls `visit` with a zero of the C++ type of `dtype`, which must be real.
template <class Visitor>
void visit_real(DType dtype, const Visitor& visit) {
  switch (dtype) {
    case DType::boolean: return visit(bool{});
    case DType::int8: return visit(std::int8_t{});
    case DType::int16: return visit(std::int16_t{});
    case DType::int32: return visit(std::int32_t{});
    case DType::int64: return visit(std::int64_t{});
    case DType::uint8: return visit(std::uint8_t{});
    case DType::uint16: return visit(std::uint16_t{});
    case DType::uint32: return visit(std::uint32_t{});
    case DType::uint64: return visit(std::uint64_t{});
    case DType::float16: return visit(Float16{});
    case DType::bfloat16: return visit(BFloat16{});
    case DType::float32: return visit(float{});
    case DType::float64: return visit(double{});
    default: fail<DataError>("{} cannot be converted to or from another type", to_string(dtype));
  }
}

}  // namespace feedline

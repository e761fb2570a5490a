#include <dlpack/dlpack.h>
#include <feedline/tensor.h>

#include "core/error.h"

namespace feedline {
namespace {

// kDLBool, which the headers of DLPack 0.6 lack.
constexpr std::uint8_t kBoolCode = 6;

std::uint8_t type_code(DType dtype) {
  if (dtype == DType::boolean) return kBoolCode;
  if (dtype <= DType::int64) return kDLInt;
  if (dtype <= DType::uint64) return kDLUInt;
  if (dtype == DType::bfloat16) return kDLBfloat;
  return is_float(dtype) ? kDLFloat : kDLComplex;
}

struct Export {
  Tensor tensor;
  Shape shape;
  Shape strides;
  DLManagedTensor managed;
};

}  // namespace

DLManagedTensor* Tensor::to_dlpack() const {
  require(item_size(dtype_) != 0, "DLPack cannot hold {}", to_string(dtype_));
  auto* owned = new Export{*this, shape_, shape_, {}};
  std::int64_t stride = 1;
  for (std::size_t axis = shape_.rank(); axis-- > 0; stride *= shape_[axis]) {
    owned->strides[axis] = stride;
  }
  owned->managed.dl_tensor = {
      .data = data(),
      .device = {device_.kind == Device::Kind::cpu ? kDLCPU : kDLCUDA, device_.id},
      .ndim = static_cast<int>(shape_.rank()),
      .dtype = {type_code(dtype_), static_cast<std::uint8_t>(item_size(dtype_) * 8), 1},
      .shape = &owned->shape[0],
      .strides = &owned->strides[0],
      .byte_offset = 0,
  };
  owned->managed.manager_ctx = owned;
  owned->managed.deleter = [](DLManagedTensor* self) {
    delete static_cast<Export*>(self->manager_ctx);
  };
  return &owned->managed;
}

}  // namespace feedline

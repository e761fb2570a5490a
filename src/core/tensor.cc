#include <feedline/cuda.h>
#include <feedline/tensor.h>

#include <algorithm>
#include <cstring>

#include "core/buffer_pool.h"
#include "core/error.h"
#include "core/settings.h"

namespace feedline {
namespace {

// A list of strings is stored as the end offset of each, and then their bytes.
using StringEnd = std::uint64_t;

Tensor allocate(DType dtype, const Shape& shape, std::size_t bytes) {
  std::shared_ptr<void> memory = BufferPool::shared().acquire(bytes);
  const std::span data(static_cast<std::byte*>(memory.get()), bytes);
  return {dtype, shape, data, std::move(memory)};
}

void require_host(const Tensor& tensor) {
  require(tensor.device().kind == Device::Kind::cpu,
          "the tensor is on a GPU: cuda::to_host copies it");
}

void fill(const Tensor& tensor, const void* source) {
  std::copy_n(static_cast<const std::byte*>(source), tensor.bytes().size(), tensor.data());
}

}  // namespace

std::string to_string(Device device) {
  return device.kind == Device::Kind::cpu ? "cpu" : fmt::format("cuda:{}", device.id);
}

Tensor::Tensor(DType dtype, const Shape& shape, std::span<std::byte> data,
               std::shared_ptr<void> owner, Device device)
    : owner_(std::move(owner)), data_(data), shape_(shape), dtype_(dtype), device_(device) {}

Tensor Tensor::empty(DType dtype, const Shape& shape) {
  if (item_size(dtype) == 0 || !shape.is_fixed()) {
    fail<OptionError>("cannot allocate {} {}", to_string(dtype), to_string(shape));
  }
  return allocate(dtype, shape, checked_sample_bytes(shape.elements(), item_size(dtype)));
}

Tensor Tensor::copy_of(DType dtype, const Shape& shape, const void* elements) {
  Tensor result = empty(dtype, shape);
  fill(result, elements);
  return result;
}

Tensor Tensor::text(std::string_view utf8) {
  Tensor result = allocate(DType::text, {}, checked_sample_bytes(std::ssize(utf8)));
  fill(result, utf8.data());
  return result;
}

Tensor Tensor::json(std::string_view utf8) {
  Tensor result = text(utf8);
  result.dtype_ = DType::json;
  return result;
}

Tensor Tensor::strings(DType dtype, std::span<const std::string_view> items) {
  require(is_string(dtype), "a list of strings is str or bytes, not {}", to_string(dtype));
  const std::size_t table_bytes = items.size() * sizeof(StringEnd);
  auto total = static_cast<std::int64_t>(table_bytes);
  for (const std::string_view item : items) total += std::ssize(item);

  Tensor result = allocate(dtype, {std::ssize(items)}, checked_sample_bytes(total));
  auto* ends = reinterpret_cast<StringEnd*>(result.data());
  StringEnd end = table_bytes;
  for (const std::string_view item : items) {
    std::ranges::copy(item, reinterpret_cast<char*>(result.data()) + end);
    *ends++ = end += item.size();
  }
  return result;
}

std::string_view Tensor::string(std::int64_t position) const {
  require(is_string(dtype_), "the tensor holds {}, not strings", to_string(dtype_));
  const std::int64_t count = shape_.elements();
  if (position < 0 || position >= count) fail<IndexError>("no string {} of {}", position, count);
  const auto* characters = reinterpret_cast<const char*>(data());
  if (shape_.rank() == 0) return {characters, data_.size()};
  const auto* ends = reinterpret_cast<const StringEnd*>(data());
  const StringEnd begin = position == 0 ? count * sizeof(StringEnd) : ends[position - 1];
  return {characters + begin, characters + ends[position]};
}

Tensor Tensor::row(std::int64_t position) const {
  if (is_string(dtype_) || shape_.rank() == 0 || position < 0 || position >= shape_[0]) {
    fail<IndexError>("no row {} in {} {}", position, to_string(dtype_), to_string(shape_));
  }
  const std::size_t row_bytes = data_.size() / shape_[0];
  return {dtype_, shape_.without_front(), data_.subspan(position * row_bytes, row_bytes), owner_,
          device_};
}

Tensor Tensor::reshaped(const Shape& shape) const {
  if (is_string(dtype_) || !shape.is_fixed() || shape.elements() != shape_.elements()) {
    fail<OptionError>("cannot view {} {} as {}", to_string(dtype_), to_string(shape_),
                      to_string(shape));
  }
  return {dtype_, shape, data_, owner_, device_};
}

Tensor Tensor::clone() const {
  require_host(*this);
  Tensor result = allocate(dtype_, shape_, data_.size());
  fill(result, data());
  return result;
}

bool Tensor::operator==(const Tensor& other) const {
  require_host(*this);
  require_host(other);
  return dtype_ == other.dtype_ && shape_ == other.shape_ && std::ranges::equal(data_, other.data_);
}

void Tensor::require_dtype(DType wanted) const {
  require_host(*this);
  if (dtype_ != wanted) {
    fail<OptionError>("the tensor holds {}, not {}", to_string(dtype_), to_string(wanted));
  }
}

}  // namespace feedline

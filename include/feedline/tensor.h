#pragma once

#include <feedline/dtype.h>
#include <feedline/export.h>
#include <feedline/shape.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

struct DLManagedTensor;

namespace feedline {

struct Device {
  enum class Kind : std::uint8_t { cpu, cuda };

  Kind kind = Kind::cpu;
  int id = 0;

  bool operator==(const Device&) const = default;
};

/// A shared handle to a dense array in C order. Copies view the same memory, which lives until the
/// last of them dies. Like a pointer, a const handle does not make the elements const.
class FEEDLINE_API Tensor {
 public:
  /// A null handle.
  Tensor() = default;
  /// Views `data`, and keeps `owner` alive. Without an owner the caller keeps `data` alive.
  Tensor(DType dtype, const Shape& shape, std::span<std::byte> data,
         std::shared_ptr<void> owner = nullptr, Device device = {});

  /// Uninitialised. Past the `max_sample_bytes` setting this is a DataError.
  static Tensor empty(DType dtype, const Shape& shape);
  static Tensor copy_of(DType dtype, const Shape& shape, const void* elements);
  static Tensor text(std::string_view utf8);
  /// A list; `dtype` is text or bytes.
  static Tensor strings(DType dtype, std::span<const std::string_view> items);

  template <class T>
  static Tensor scalar(T value) {
    return copy_of(dtype_of<T>(), {}, &value);
  }
  template <class T>
  static Tensor vector(const std::vector<T>& values) {
    return copy_of(dtype_of<T>(), {std::ssize(values)}, values.data());
  }

  explicit operator bool() const { return dtype_ != DType::any; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  Device device() const { return device_; }
  std::byte* data() const { return data_.data(); }
  std::span<std::byte> bytes() const { return data_; }
  const std::shared_ptr<void>& owner() const { return owner_; }
  /// True if no other handle can see the memory.
  bool is_unique() const { return owner_.use_count() == 1; }

  /// All elements. Throws unless T is the tensor's type.
  template <class T>
  std::span<T> span() const {
    require_dtype(dtype_of<T>());
    return {reinterpret_cast<T*>(data()), data_.size() / sizeof(T)};
  }
  /// The only element.
  template <class T>
  T item() const {
    return reshaped({}).span<T>()[0];
  }
  /// An element of a text or bytes tensor.
  std::string_view string(std::int64_t position = 0) const;

  /// Views.
  Tensor row(std::int64_t position) const;
  Tensor reshaped(const Shape& shape) const;

  Tensor clone() const;
  /// Converts the values, or returns this tensor if it has the type. Floats may round; a value that
  /// an integer type cannot hold is a DataError.
  Tensor to(DType dtype) const;

  /// The caller owns the result and calls its deleter.
  DLManagedTensor* to_dlpack() const;

  /// Compares type, shape and bytes.
  bool operator==(const Tensor& other) const;

 private:
  void require_dtype(DType wanted) const;

  std::shared_ptr<void> owner_;
  std::span<std::byte> data_;
  Shape shape_;
  DType dtype_ = DType::any;
  Device device_;
};

}  // namespace feedline

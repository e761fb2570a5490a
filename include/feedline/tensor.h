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

/// Where memory lies: on the host, or on the GPU whose number is `id`.
struct Device {
  enum class Kind : std::uint8_t { cpu, cuda };

  Kind kind = Kind::cpu;
  int id = 0;

  bool operator==(const Device&) const = default;
};

/// A shared handle to a dense array in C order. Copies view the same memory, which lives until the
/// last of them dies, on any thread. Like a pointer, a const handle does not make the elements
/// const, and writes to them are not synchronised. A method that reads elements throws an
/// OptionError if they lie on a GPU.
class FEEDLINE_API Tensor {
 public:
  /// Makes a null handle.
  Tensor() = default;
  /// Views `data`, which must have the size that `dtype` and `shape` need, and keeps `owner` alive.
  /// Without an owner, the caller must keep `data` alive as long as any copy of the handle.
  Tensor(DType dtype, const Shape& shape, std::span<std::byte> data,
         std::shared_ptr<void> owner = nullptr, Device device = {});

  /// Allocates uninitialised elements on the host. Throws an OptionError for a string type or a
  /// variable extent, and a DataError past the `max_sample_bytes` setting.
  static Tensor empty(DType dtype, const Shape& shape);
  /// The same, filled from `elements`.
  static Tensor copy_of(DType dtype, const Shape& shape, const void* elements);
  /// Returns a copy of one string, with rank 0.
  static Tensor text(std::string_view utf8);
  /// The same for JSON text, which the caller has checked.
  static Tensor json(std::string_view utf8);
  /// Returns a missing value, which is None in Python. It is no null handle.
  static Tensor none() { return {DType::none, {}, {}}; }
  /// Returns a copy of a list of strings, with rank 1. `dtype` must be text or bytes.
  static Tensor strings(DType dtype, std::span<const std::string_view> items);

  /// Returns one number, with rank 0.
  template <class T>
  static Tensor scalar(T value) {
    return copy_of(dtype_of<T>(), {}, &value);
  }
  /// Returns a copy of `values`, with rank 1.
  template <class T>
  static Tensor vector(const std::vector<T>& values) {
    return copy_of(dtype_of<T>(), {std::ssize(values)}, values.data());
  }

  /// False for a null handle.
  explicit operator bool() const { return dtype_ != DType::any; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  Device device() const { return device_; }
  std::byte* data() const { return data_.data(); }
  std::span<std::byte> bytes() const { return data_; }
  const std::shared_ptr<void>& owner() const { return owner_; }
  /// Returns true if the memory has an owner, and no other handle shares it.
  bool is_unique() const { return owner_.use_count() == 1; }

  /// Returns all elements, valid as long as the memory. Throws an OptionError unless `T` is their
  /// type.
  template <class T>
  std::span<T> span() const {
    require_dtype(dtype_of<T>());
    return {reinterpret_cast<T*>(data()), data_.size() / sizeof(T)};
  }
  /// Returns the only element. Throws an OptionError unless there is just one, of type `T`.
  template <class T>
  T item() const {
    return reshaped({}).span<T>()[0];
  }
  /// Returns one string of a text or bytes tensor, valid as long as the memory. Throws an
  /// IndexError if there is none at `position`.
  std::string_view string(std::int64_t position = 0) const;

  /// Returns a view of one index of the first axis. Throws an IndexError if there is no such row,
  /// as for strings.
  Tensor row(std::int64_t position) const;
  /// Returns a view with another shape. Throws an OptionError unless that has as many elements.
  Tensor reshaped(const Shape& shape) const;

  /// Returns a copy in new memory.
  Tensor clone() const;
  /// Returns the values in another type, or this tensor if it has that type. Floats may round. A
  /// value that an integer type cannot hold is a DataError.
  Tensor to(DType dtype) const;

  /// Exports the memory without a copy. The caller must call the deleter of the result once, and
  /// the memory lives at least until then. Strings are an OptionError.
  DLManagedTensor* to_dlpack() const;

  /// Returns whether type, shape and bytes are equal.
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

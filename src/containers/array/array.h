#pragma once

#include <feedline/reader.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "containers/array/boxes.h"

namespace feedline::arrays {

/// Which of an array is a sample: one index of its first axis, or with none all of it.
using RowNumber = std::optional<std::int64_t>;

/// An array in storage, whatever the format. Immutable and thread-safe.
class Array {
 public:
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  virtual ~Array() = default;

  const Shape& shape() const { return shape_; }
  Region region_of(RowNumber row) const;
  /// How many indices of the first axis are stored together.
  virtual std::int64_t chunk_rows() const { return 1; }

  /// As `Reader::content_hash`.
  virtual std::optional<std::uint64_t> content_hash() const = 0;

  /// Of a sample. Throws a DataError if no field can hold that.
  virtual Feature feature(bool by_rows) const = 0;
  /// Reads a sample. `gatherer` may be null.
  virtual void write(RowNumber row, const storage::Gatherer* gatherer, Slot& slot) const = 0;
  /// Adds the bytes that `write` will need. It is only a hint.
  virtual void plan(RowNumber row, ReadPlan& reads) const = 0;

 protected:
  /// Throws a DataError if the elements could not be counted.
  explicit Array(const Shape& shape);

  Shape sample_shape(bool by_rows) const { return by_rows ? shape_.without_front() : shape_; }

 private:
  Shape shape_;
};

/// An array of numbers, of which any box can be read without the rest.
class NumberArray : public Array {
 public:
  DType dtype() const { return dtype_; }
  /// Two arrays that have the same number have the same elements. 0 promises nothing.
  std::uint64_t identity() const { return identity_; }

  /// Writes a box in the machine's byte order. It lies within the array, and is not empty.
  virtual void read_box(const Region& box, const Target& target,
                        const storage::Gatherer* gatherer) const = 0;
  virtual void plan_box(const Region& box, ReadPlan& reads) const = 0;

  /// `read_box` into new memory. The box may be empty.
  Tensor read(const Region& box, const storage::Gatherer* gatherer = nullptr) const;

  /// By default, the identity is one that lasts beyond the process.
  std::optional<std::uint64_t> content_hash() const override { return identity_; }
  Feature feature(bool by_rows) const final { return {dtype_, sample_shape(by_rows)}; }
  void write(RowNumber row, const storage::Gatherer* gatherer, Slot& slot) const final;
  void plan(RowNumber row, ReadPlan& reads) const final;

 protected:
  NumberArray(DType dtype, const Shape& shape, std::uint64_t identity)
      : Array(shape), dtype_(dtype), identity_(identity) {}

 private:
  DType dtype_;
  std::uint64_t identity_;
};

using ArrayPtr = std::shared_ptr<const Array>;
using NumberArrayPtr = std::shared_ptr<const NumberArray>;

/// `tensor` holds numbers, on the host.
NumberArrayPtr in_memory(Tensor tensor, std::uint64_t identity = 0);

/// An array of `shape` that repeats `value`, as `fill_box` does.
NumberArrayPtr constant_array(const Shape& shape, Tensor value, std::uint64_t identity);

/// False for an empty box, and for one so large that planning it would take long.
bool is_worth_planning(const Region& box);

/// One element whose bytes are all 0.
Tensor zero_of(DType dtype);

/// Calls `fill` with memory for a value of `dtype`, which becomes the slot's. That is the slot's
/// own unless its field has another type.
template <class Fill>
void write_converted(DType dtype, const Shape& shape, Slot& slot, const Fill& fill) {
  if (slot.feature().dtype == dtype || slot.feature().dtype == DType::any)
    return fill(slot.allocate(dtype, shape).data());
  Tensor value = Tensor::empty(dtype, shape);
  fill(value.data());
  slot.set(std::move(value));
}

}  // namespace feedline::arrays

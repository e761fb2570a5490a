#pragma once

#include <feedline/export.h>
#include <feedline/schema.h>
#include <feedline/tensor.h>

#include <cstddef>
#include <cstring>
#include <span>

namespace feedline {

/// Where one field of one sample is written. In a batch, a fixed field's slot is its row of the
/// batch's array. A value that does not fit the field is a DataError.
class FEEDLINE_API Slot {
 public:
  /// `field` must outlive the slot.
  explicit Slot(const Schema::Entry& field) : field_(&field) {}

  const Feature& feature() const { return field_->value; }

  /// Makes it take any extents of the field's rank, for a field that is padded afterwards. Such a
  /// slot must be given no row.
  void admit_any_extents() { admits_any_extents_ = true; }
  bool admits_any_extents() const { return admits_any_extents_; }

  /// Memory for the value, which the caller fills: the way to write without a copy.
  std::span<std::byte> allocate(const Shape& shape) { return allocate(feature().dtype, shape); }
  std::span<std::byte> allocate(DType dtype, const Shape& shape);

  /// Converts `value` to the field's type and copies it, unless nobody else can see its memory.
  void set(Tensor value);

  template <class T>
  void set_scalar(T value) {
    std::memcpy(allocate(dtype_of<T>(), {}).data(), &value, sizeof(T));
  }

  /// Empties the slot. A fixed field's next value goes to `row`, if that is given.
  void reset(std::span<std::byte> row = {});
  /// Throws if a reader or an op forgot to write.
  void require_filled() const;
  /// What was written. It is valid until the next reset.
  Tensor view() const;
  /// Hands over the value of a slot that has no row.
  Tensor take();

 private:
  void require_fit(DType dtype, const Shape& shape) const;

  const Schema::Entry* field_;
  std::span<std::byte> row_;
  Tensor value_;
  bool filled_ = false;
  bool admits_any_extents_ = false;
};

/// A slot for each field, in the schema's order. A null one is not wanted and need not be read.
using Row = std::span<Slot* const>;

}  // namespace feedline

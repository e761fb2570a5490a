#pragma once

#include <feedline/export.h>
#include <feedline/schema.h>
#include <feedline/tensor.h>

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <typeinfo>
#include <utility>

namespace feedline {

class Slot;

/// A value whose elements have not been computed yet, such as a JPEG of which only the header was
/// read. A later step that knows its class can add to the work, and so save most of it. A pending
/// value owns what it needs, and is used by one thread, within the read that made it.
class FEEDLINE_API Pending {
 public:
  Pending() = default;
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  virtual ~Pending();

  /// Computes the value and writes it to `slot`. Called at most once. Bad data is a DataError.
  virtual void write(Slot& slot) = 0;
};

/// Names one class of pending values, as `&typeid(ItsClass)`. Null names none.
using PendingType = const std::type_info*;

/// Where one field of one sample is written. In a batch, the slot of a fixed field is its row of
/// the batch's array. A slot is used by one thread at a time.
class FEEDLINE_API Slot {
 public:
  /// Makes an empty slot for `field`, which must outlive it.
  explicit Slot(const Schema::Entry& field) : field_(&field) {}

  /// Returns the type and shape that a value must have, and the device that it is meant for.
  const Feature& feature() const { return field_->value; }

  // Writing. Each of these fills the slot, and replaces what it held.

  /// Returns uninitialised memory for a value of `shape`, which the caller must fill. This is the
  /// way to write without a copy. The memory is valid until the slot is written again or reset.
  /// Throws a DataError if such a value does not fit the field.
  std::span<std::byte> allocate(const Shape& shape) { return allocate(feature().dtype, shape); }
  /// The same, for a field whose type is `DType::any`.
  std::span<std::byte> allocate(DType dtype, const Shape& shape);

  /// Converts `value` to the field's type and stores it. It is copied if anyone else can see its
  /// memory. Throws a DataError if it does not fit the field.
  void set(Tensor value);

  /// Stores one number, whose type `T` must be the field's.
  template <class T>
  void set_scalar(T value) {
    std::memcpy(allocate(dtype_of<T>(), {}).data(), &value, sizeof(T));
  }

  /// Keeps `value` as it is if the slot accepts its class, and otherwise computes it now.
  void defer(std::shared_ptr<Pending> value);

  /// Throws a DataError, which names the field, unless such a value fits it.
  void require_fit(DType dtype, const Shape& shape) const;

  // Reading. All but `is_filled` and `take_pending` throw an Error if nothing was written.

  bool is_filled() const { return filled_; }
  void require_filled() const;
  /// Returns the value, which is computed first if it is pending. The result shares the slot's
  /// memory, and must not be changed. If the slot has a row, it is valid as long as that is.
  Tensor view() const;
  /// The same, but leaves the slot empty. For a slot that has no row.
  Tensor take();
  /// If the value is pending, returns it and leaves the slot empty. Otherwise returns null. `T` is
  /// the class that the slot accepts.
  template <class T = Pending>
  std::shared_ptr<T> take_pending() {
    if (pending_) filled_ = false;
    return std::static_pointer_cast<T>(std::exchange(pending_, nullptr));
  }

  // For whoever made the slot.

  /// Empties the slot. If `row` is given, the next value goes there; it must have the size of one
  /// value of a fixed field.
  void reset(std::span<std::byte> row = {});

  /// Lets values have any extents of the field's rank, for a field that is padded afterwards. Such
  /// a slot must be given no row.
  void admit_any_extents() { admits_any_extents_ = true; }
  bool admits_any_extents() const { return admits_any_extents_; }

  /// Lets `defer` keep values of one class. By default it keeps none. A reader that is given a slot
  /// and needs the value itself may withdraw this, by passing null.
  void accept_pending(PendingType type) { accepted_pending_ = type; }
  PendingType accepted_pending() const { return accepted_pending_; }

 private:
  void compute_pending() const;

  const Schema::Entry* field_;
  std::span<std::byte> row_;
  mutable Tensor value_;
  mutable std::shared_ptr<Pending> pending_;
  PendingType accepted_pending_ = nullptr;
  bool filled_ = false;
  bool admits_any_extents_ = false;
};

/// A slot for each field, in the schema's order. A null one is not wanted and need not be read.
using Row = std::span<Slot* const>;

}  // namespace feedline

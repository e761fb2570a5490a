#pragma once

#include <feedline/reader.h>

#include <bitset>
#include <cstdint>
#include <functional>
#include <string>
#include <typeinfo>

#include "containers/array/array.h"

namespace feedline::arrays {

/// A sample's array after some crops and flips, none of which has read anything. A copy is cheap,
/// and independent.
class ArrayView {
 public:
  explicit ArrayView(NumberArrayPtr array, RowNumber row = {});
  /// What a filled slot holds, pending or not. The slot keeps it.
  static ArrayView of(Slot& slot);

  /// `source` names the sample in the errors of reading.
  void set_source(std::function<std::string()> source) { source_ = std::move(source); }

  DType dtype() const { return array_->dtype(); }
  Shape shape() const { return has_row_ ? window_.shape.without_front() : window_.shape; }
  /// As `NumberArray::identity`.
  std::uint64_t identity() const;

  /// What `box` has outside the view is `fill`, which is one element of its type, or null for 0.
  void crop(const Region& box, const Tensor& fill = {});
  void flip(std::size_t axis) { flips_.flip(axis + (has_row_ ? 1 : 0)); }

  Tensor read() const;
  void write(Slot& slot) const;
  /// Leaves a PendingArray in the slot if it accepts one, and otherwise writes.
  void defer(Slot& slot) const;
  void plan(ReadPlan& reads) const;

 private:
  bool is_padded() const { return window_.shape != inside_.shape; }
  void read_into(std::byte* out) const;
  template <class Work>
  void with_source(const Work& work) const;

  NumberArrayPtr array_;
  /// Then the boxes have a first axis of extent 1, which the view lacks.
  bool has_row_;
  /// In the array, before the flips.
  Region window_;
  /// The part of the window that is no padding.
  Region inside_;
  std::bitset<Shape::kMaxRank> flips_;
  Tensor fill_;
  std::function<std::string()> source_;
};

/// An array that has not been read yet. It never changes, so several slots may hold one.
class PendingArray final : public Pending {
 public:
  explicit PendingArray(ArrayView view) : view_(std::move(view)) {}

  const ArrayView& view() const { return view_; }
  void write(Slot& slot) override { view_.write(slot); }

 private:
  ArrayView view_;
};

inline PendingType pending_array_type() { return &typeid(PendingArray); }

inline bool accepts_pending_array(const Slot& slot) {
  return slot.accepted_pending() != nullptr && *slot.accepted_pending() == typeid(PendingArray);
}

/// For a reader's `pending_type`. Null unless reading parts of such arrays saves more than it
/// costs.
PendingType pending_type_for(const Feature& feature);

}  // namespace feedline::arrays

#include "containers/array/view.h"

#include <feedline/cuda.h>

#include "containers/array/copy.h"
#include "core/error.h"
#include "core/hash.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::arrays {
namespace {

constexpr std::int64_t kFewestDeferredElements = std::int64_t{1} << 15;

}  // namespace

ArrayView::ArrayView(NumberArrayPtr array, RowNumber row)
    : array_(std::move(array)),
      has_row_(row.has_value()),
      window_(array_->region_of(row)),
      inside_(window_) {}

ArrayView ArrayView::of(Slot& slot) {
  if (const auto pending =
          accepts_pending_array(slot) ? slot.take_pending<PendingArray>() : nullptr) {
    slot.defer(pending);
    return pending->view();
  }
  Tensor value = cuda::to_host(slot.view());
  if (item_size(value.dtype()) == 0)
    fail<DataError>("it needs an array of numbers, not {}", to_string(value.dtype()));
  return ArrayView(in_memory(std::move(value)));
}

std::uint64_t ArrayView::identity() const {
  if (array_->identity() == 0 || is_padded()) return 0;
  Hash hash = Hash().add(array_->identity()).add(has_row_).add(flips_.to_ulong());
  for (std::size_t axis = 0; axis < window_.shape.rank(); ++axis)
    hash.add(window_.start[axis]).add(window_.shape[axis]);
  return hash.value();
}

void ArrayView::crop(const Region& box, const Tensor& fill) {
  const bool pads = intersection(box, Region::whole(shape())).shape != box.shape;
  const Tensor padding = pads && !fill ? zero_of(dtype()) : fill;
  // A view has one value for all of its padding.
  if (pads && is_padded() && padding != fill_) *this = ArrayView(in_memory(read()));
  if (pads) fill_ = padding;
  for (std::size_t nth = 0; nth < box.shape.rank(); ++nth) {
    const std::size_t axis = nth + (has_row_ ? 1 : 0);
    window_.start[axis] +=
        flips_[axis] ? window_.shape[axis] - box.start[nth] - box.shape[nth] : box.start[nth];
    window_.shape[axis] = box.shape[nth];
  }
  inside_ = intersection(inside_, window_);
}

void ArrayView::read_into(std::byte* out) const {
  if (window_.shape.elements() == 0) return;
  Target target = Target::dense(out, window_.shape, item_size(dtype()));
  if (is_padded()) fill_box(window_.shape, fill_, target);
  if (inside_.shape.elements() == 0) return;
  for (std::size_t axis = 0; axis < window_.shape.rank(); ++axis) {
    if (!flips_[axis]) continue;
    target.data += (window_.shape[axis] - 1) * target.strides[axis];
    target.strides[axis] *= -1;
  }
  array_->read_box(inside_, target.within(window_, inside_), nullptr);
}

template <class Work>
void ArrayView::with_source(const Work& work) const {
  return source_ ? with_context(source_, work) : work();
}

Tensor ArrayView::read() const {
  Tensor result;
  with_source([&] {
    result = Tensor::empty(dtype(), shape());
    read_into(result.data());
  });
  return result;
}

void ArrayView::write(Slot& slot) const {
  with_source(
      [&] { write_converted(dtype(), shape(), slot, [&](std::byte* out) { read_into(out); }); });
}

void ArrayView::defer(Slot& slot) const {
  // Steps count on the rank that the schema promises. The type is converted in the end.
  if (!accepts_pending_array(slot) || slot.feature().shape.rank() != shape().rank())
    return write(slot);
  slot.defer(std::make_shared<PendingArray>(*this));
}

void ArrayView::plan(ReadPlan& reads) const {
  reads.hold(array_);
  if (is_worth_planning(inside_)) array_->plan_box(inside_, reads);
}

PendingType pending_type_for(const Feature& feature) {
  const bool is_large =
      !feature.shape.is_fixed() || feature.shape.elements() >= kFewestDeferredElements;
  return is_large && feature.device.kind == Device::Kind::cpu ? pending_array_type() : nullptr;
}

}  // namespace feedline::arrays

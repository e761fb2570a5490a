#include <feedline/slot.h>

#include <algorithm>

#include "core/error.h"

namespace feedline {
namespace {

/// The same value in the form that `feature` declares, where there is no doubt about it.
Tensor conform(Tensor value, const Feature& feature) {
  if (value.dtype() == DType::bytes && value.shape().rank() == 0) {
    value = Tensor(DType::uint8, {std::ssize(value.bytes())}, value.bytes(), value.owner());
  }
  if (value.dtype() == feature.dtype || feature.dtype == DType::any || value.dtype() == DType::none)
    return value;
  if (is_string(feature.dtype) && value.shape() == Shape{0}) {
    return Tensor::strings(feature.dtype, {});
  }
  return is_string(feature.dtype) || is_string(value.dtype()) ? value : value.to(feature.dtype);
}

}  // namespace

Pending::~Pending() = default;

std::span<std::byte> Slot::allocate(DType dtype, const Shape& shape) {
  require_fit(dtype, shape);
  filled_ = true;
  pending_.reset();
  if (row_.data() != nullptr) return row_;
  value_ = Tensor::empty(dtype, shape);
  return value_.bytes();
}

void Slot::set(Tensor value) {
  value = with_context([&] { return fmt::format("field '{}'", field_->name); },
                       [&] { return conform(std::move(value), feature()); });
  require_fit(value.dtype(), value.shape());
  filled_ = true;
  pending_.reset();
  if (row_.data() != nullptr) {
    std::ranges::copy(value.bytes(), row_.data());
  } else {
    // What lies on a GPU is copied when it leaves the slot.
    const bool is_own = value.is_unique() || value.device().kind != Device::Kind::cpu;
    value_ = is_own ? std::move(value) : value.clone();
  }
}

void Slot::defer(std::shared_ptr<Pending> value) {
  Pending& pending = *value;
  const bool is_kept = accepted_pending_ != nullptr && typeid(pending) == *accepted_pending_;
  if (!is_kept || row_.data() != nullptr) return pending.write(*this);
  pending_ = std::move(value);
  filled_ = true;
}

void Slot::compute_pending() const {
  Slot computed(*field_);
  computed.admits_any_extents_ = admits_any_extents_;
  std::exchange(pending_, nullptr)->write(computed);
  computed.require_filled();
  value_ = std::move(computed.value_);
}

void Slot::reset(std::span<std::byte> row) {
  row_ = row;
  filled_ = false;
  if (value_) value_ = {};
  if (pending_) pending_.reset();
}

Tensor Slot::view() const {
  require_filled();
  if (pending_) compute_pending();
  return row_.data() != nullptr ? Tensor(feature().dtype, feature().shape, row_) : value_;
}

Tensor Slot::take() {
  require_filled();
  if (pending_) compute_pending();
  filled_ = false;
  return std::exchange(value_, {});
}

void Slot::require_fit(DType dtype, const Shape& shape) const {
  const Feature& wanted = feature();
  if (dtype == DType::none && !wanted.is_fixed()) return;
  const bool same_type = dtype == wanted.dtype || wanted.dtype == DType::any;
  if (same_type && wanted.shape.admits(shape)) return;
  if (same_type && admits_any_extents_ && wanted.shape.rank() == shape.rank()) return;
  fail<DataError>("field '{}' is {}, but its schema says {}: {}", field_->name,
                  to_string(Feature{dtype, shape}), to_string(wanted),
                  same_type ? "bring the samples to one shape, or declare the extents that vary as "
                              "None (features= or schema=)"
                            : "bring the samples to one type");
}

void Slot::require_filled() const {
  if (!filled_) fail<Error>("nothing was written to field '{}'", field_->name);
}

}  // namespace feedline

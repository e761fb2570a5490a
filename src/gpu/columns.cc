#include "gpu/columns.h"

#include <feedline/cuda.h>

#include "core/error.h"
#include "core/strided.h"

namespace feedline::gpu {

Device device_of(const Schema& schema) {
  Device device;
  for (const auto& [name, feature] : schema) {
    if (!is_gpu(feature.device)) continue;
    require(!is_gpu(device) || device == feature.device,
            "field '{}' is on {}, but others are on {}", name, to_string(feature.device),
            to_string(device));
    device = feature.device;
  }
  return device;
}

Columns::Columns(std::shared_ptr<Gpu> gpu, const Schema& schema, Table& table)
    : schema_(schema), table_(table), work_(std::move(gpu)), stacked_(schema.size()) {
  for (std::size_t field = 0; field < schema.size(); ++field) {
    if (is_gpu(schema.at(field).value.device)) table.accept_pending(field, &typeid(PendingTensor));
  }
}

void Columns::take(std::int64_t row) {
  for (std::size_t field = 0; field < schema_.size(); ++field) {
    const Feature& feature = schema_.at(field).value;
    if (!is_gpu(feature.device)) continue;
    std::vector<Tensor>& values = std::get<1>(table_.column(field));
    if (feature.is_fixed()) {
      const std::size_t row_bytes = feature.shape.elements() * item_size(feature.dtype);
      write(field, row, stacked(field, std::ssize(values)) + (row * row_bytes));
    } else if (const auto pending = take_pending(field, row)) {
      values[row] = pending->upload(work_);
    } else if (item_size(values[row].dtype()) != 0) {
      values[row] = work_.upload(values[row]);
    }
  }
}

void Columns::write(std::size_t field, std::int64_t row, std::byte* out) {
  if (const auto pending = take_pending(field, row)) return pending->enqueue(work_, out);
  work_.write(std::exchange(std::get<1>(table_.column(field))[row], {}), out);
}

std::shared_ptr<PendingTensor> Columns::take_pending(std::size_t field, std::int64_t row) {
  return std::static_pointer_cast<PendingTensor>(table_.take_pending(field, row));
}

std::byte* Columns::stacked(std::size_t field, std::int64_t rows) {
  const Feature& feature = schema_.at(field).value;
  const std::scoped_lock lock(mutex_);
  if (!stacked_[field])
    stacked_[field] =
        work_.gpu().allocate(Gpu::Use::output, feature.dtype, feature.shape.with_front(rows));
  return stacked_[field].data();
}

void Columns::finish() {
  work_.run();
  for (std::size_t field = 0; field < schema_.size(); ++field) {
    if (stacked_[field]) table_.column(field) = std::exchange(stacked_[field], {});
  }
}

Tensor pad(Work& work, const std::vector<Tensor>& rows, const Shape& largest, const Tensor& fill) {
  Tensor padded = work.output(fill.dtype(), largest.with_front(std::ssize(rows)));
  for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
    const Tensor& value = rows[row];
    const Shape strides = dense_strides(value.shape(), fill.bytes().size());
    ArrangeTask task{value.data(),
                     padded.row(row).data(),
                     {},
                     static_cast<int>(largest.rank()),
                     static_cast<int>(fill.bytes().size())};
    for (std::size_t axis = 0; axis < largest.rank(); ++axis)
      task.axes[axis] = {largest[axis], 0, value.shape()[axis], strides[axis]};
    std::ranges::copy(fill.bytes(), task.fill.begin());
    work.keep(value);
    work.add(task);
  }
  return padded;
}

}  // namespace feedline::gpu

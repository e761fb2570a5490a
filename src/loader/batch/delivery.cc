#include "loader/batch/delivery.h"

#include <feedline/cuda.h>

#include "core/error.h"
#include "gpu/columns.h"

namespace feedline {
namespace {

Column uploaded(Column column, gpu::Work& work) {
  auto* stacked = std::get_if<Tensor>(&column);
  // A count of all rows is an argument of a kernel's launch.
  if (stacked != nullptr && stacked->shape().rank() == 0) return column;
  for (Tensor& value :
       stacked != nullptr ? std::span(stacked, 1) : std::span(std::get<1>(column))) {
    if (!gpu::is_gpu(value.device()) && item_size(value.dtype()) != 0) value = work.upload(value);
  }
  return column;
}

Tensor only_row(const Column& column) {
  const auto* stacked = std::get_if<Tensor>(&column);
  return stacked != nullptr ? stacked->row(0) : std::get<1>(column)[0];
}

}  // namespace

Delivery::Delivery(const Schema& schema, Device device, bool has_batch_axis)
    : uploads_(gpu::is_gpu(device)), has_batch_axis_(has_batch_axis) {
  const Device of_fields = gpu::device_of(schema);
  require(!uploads_ || !gpu::is_gpu(of_fields) || of_fields == device,
          "the dataset's fields are on {}, and not on {}", to_string(of_fields), to_string(device));
  if (uploads_ || gpu::is_gpu(of_fields)) gpu_ = gpu::Gpu::of(uploads_ ? device : of_fields);
}

Batch Delivery::deliver(Collation batch, const Tensor& index, const Tensor& valid) const {
  Named<Column> columns;
  for (auto& [name, column] : batch.columns) {
    if (uploads_) column = uploaded(std::move(column), *batch.work);
    if (!has_batch_axis_) column = only_row(column);
    columns.append(std::move(name), std::move(column));
  }
  if (batch.work != nullptr) batch.work->run();
  if (!has_batch_axis_) return {std::move(columns), index.row(0), valid.row(0)};
  return {std::move(columns), index, valid};
}

}  // namespace feedline

#include "loader/batch/padding.h"

#include <algorithm>

#include "core/strided.h"
#include "core/table.h"

namespace feedline {
namespace {

/// Copies `from` into the corner of `into`, and fills the rest.
void place(const Tensor& from, const Tensor& into, const Tensor& fill) {
  if (from.shape().rank() <= 1 || from.shape().without_front() == into.shape().without_front()) {
    std::ranges::copy(from.bytes(), into.data());
    return fill_with(into.bytes().subspan(from.bytes().size()), fill.bytes());
  }
  std::size_t written = 0;
  for (std::int64_t row = 0; row < from.shape()[0]; ++row) {
    const Tensor part = into.row(row);
    place(from.row(row), part, fill);
    written += part.bytes().size();
  }
  fill_with(into.bytes().subspan(written), fill.bytes());
}

}  // namespace

Padded pad_column(const Column& column, const Tensor& fill, BufferPool& pool, gpu::Work* work) {
  const auto* stacked = std::get_if<Tensor>(&column);
  const std::int64_t rows =
      stacked != nullptr ? stacked->shape()[0] : std::ssize(std::get<1>(column));
  const auto shape_of = [&](std::int64_t row) {
    return stacked != nullptr ? stacked->shape().without_front() : std::get<1>(column)[row].shape();
  };

  Shape largest = shape_of(0);
  const Tensor shapes =
      allocate_stacked(DType::int64, {rows, static_cast<std::int64_t>(largest.rank())}, pool);
  std::int64_t* extents = shapes.span<std::int64_t>().data();
  for (std::int64_t row = 0; row < rows; ++row) {
    const Shape shape = shape_of(row);
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      largest[axis] = std::max(largest[axis], *extents++ = shape[axis]);
    }
  }
  if (stacked != nullptr) return {*stacked, shapes};
  if (gpu::is_gpu(std::get<1>(column)[0].device()))
    return {gpu::pad(*work, std::get<1>(column), largest, fill), shapes};

  const Tensor values = allocate_stacked(fill.dtype(), largest.with_front(rows), pool);
  for (std::int64_t row = 0; row < rows; ++row)
    place(std::get<1>(column)[row], values.row(row), fill);
  return {values, shapes};
}

}  // namespace feedline

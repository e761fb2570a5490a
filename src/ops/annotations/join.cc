#include "ops/annotations/join.h"

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "core/strided.h"

namespace feedline {

Tensor join_rows(std::span<const Tensor> parts) {
  const DType dtype = parts[0].dtype();
  const Shape row = parts[0].shape().without_front();
  std::int64_t rows = 0;
  std::vector<std::string_view> strings;
  for (const Tensor& part : parts) {
    if (part.dtype() != dtype || part.shape().without_front() != row)
      fail<DataError>("its rows differ in type or shape between the samples");
    rows += part.shape()[0];
    for (std::int64_t i = 0; is_string(dtype) && i < part.shape()[0]; ++i)
      strings.push_back(part.string(i));
  }
  if (is_string(dtype)) return Tensor::strings(dtype, strings);
  Tensor joined = Tensor::empty(dtype, row.with_front(rows));
  for (std::byte* out = joined.data(); const Tensor& part : parts)
    out = std::ranges::copy(part.bytes(), out).out;
  return joined;
}

Tensor shift_references(const Tensor& table, std::int64_t objects, std::int64_t vertices) {
  const Tensor shifted = table.to(DType::int64).clone();
  for (std::int64_t row = 0; row < shifted.shape()[0]; ++row) {
    const std::span<std::int64_t> numbers = shifted.row(row).span<std::int64_t>();
    numbers[0] += objects;
    for (std::int64_t& vertex : numbers.subspan(1)) vertex += vertices;
  }
  return shifted.to(table.dtype());
}

void paste_mask(const Tensor& from, const Tensor& into, std::size_t height_axis,
                const media::Rect& place) {
  if (from.shape() != into.shape() || from.dtype() != into.dtype())
    fail<DataError>("its type or channels differ between the samples");
  const std::size_t item_bytes = item_size(from.dtype());
  const Shape strides = dense_strides(from.shape(), item_bytes);
  Shape part = from.shape();
  part[height_axis] = place.height;
  part[height_axis + 1] = place.width;
  const std::int64_t start =
      (place.top * strides[height_axis]) + (place.left * strides[height_axis + 1]);
  copy_strided(part, item_bytes, from.data() + start, strides, into.data() + start, strides);
}

}  // namespace feedline

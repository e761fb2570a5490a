#pragma once

#include <vector>

#include "core/buffer_pool.h"
#include "core/table.h"

namespace feedline {

/// Joins the samples of a sparse field into the CSR triple of values, columns and row starts.
inline std::vector<Tensor> to_csr(const std::vector<Tensor>& samples, BufferPool& pool) {
  const Tensor starts = allocate_stacked(DType::int64, {std::ssize(samples) + 1}, pool);
  std::int64_t* start = starts.span<std::int64_t>().data();
  std::int64_t total = *start = 0;
  for (const Tensor& sample : samples) *++start = total += sample.shape()[0];

  const Tensor values = allocate_stacked(DType::float32, {total}, pool);
  const Tensor columns = allocate_stacked(DType::int64, {total}, pool);
  float* value = values.span<float>().data();
  std::int64_t* column = columns.span<std::int64_t>().data();
  for (const Tensor& sample : samples) {
    const std::span<const double> pairs = sample.span<const double>();
    for (std::size_t at = 0; at < pairs.size(); at += 2) {
      *column++ = static_cast<std::int64_t>(pairs[at]);
      *value++ = static_cast<float>(pairs[at + 1]);
    }
  }
  return {values, columns, starts};
}

}  // namespace feedline

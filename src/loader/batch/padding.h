#pragma once

#include <feedline/schema.h>

#include <vector>

#include "core/buffer_pool.h"
#include "gpu/columns.h"

namespace feedline {

struct Padded {
  Tensor values;
  /// int64, with a row for each sample's own shape.
  Tensor shapes;
};

/// Stacks a column, padding each axis at its end. `fill` is a scalar of the column's type.
/// A column on a GPU is padded there, once `work` runs.
Padded pad_column(const Column& column, const Tensor& fill, BufferPool& pool, gpu::Work* work);

}  // namespace feedline

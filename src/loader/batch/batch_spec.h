#pragma once

#include <feedline/loader.h>

#include <memory>
#include <vector>

#include "core/buffer_pool.h"
#include "loader/batch/batch_ops.h"
#include "loader/batch/collator.h"
#include "loader/batch/delivery.h"

namespace feedline {

/// How a loader turns samples into batches. Its jobs share it, and may outlive the loader.
struct BatchSpec {
  /// Throws an OptionError if the options do not fit the dataset's fields.
  BatchSpec(Dataset source, const LoaderOptions& options);

  /// Memory for a stacked field, on the host.
  Tensor allocate(DType dtype, const Shape& shape) const;

  Dataset dataset;
  /// For a loader on a GPU without batch ops: the dataset's schema with the images there, so that
  /// they are computed there. Otherwise null, because a copy of a wide schema is large.
  std::shared_ptr<const Schema> gpu_schema;
  /// That one, or else the dataset's.
  const Schema& schema;
  BatchOps batch_ops;
  Delivery delivery;
  /// One for each field.
  std::vector<std::unique_ptr<const Collator>> collators;
  /// The fields on the host whose collators admit any extents.
  std::vector<std::size_t> ragged;
  bool skips_bad_data;
  bool with_index;
  std::shared_ptr<BufferPool> pool;
};

}  // namespace feedline

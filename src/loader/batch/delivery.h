#pragma once

#include <feedline/batch.h>

#include <memory>

#include "gpu/gpu.h"
#include "loader/batch/collator.h"

namespace feedline {

/// The last stage of a batch: it brings the collated fields to the loader's device. Thread-safe.
class Delivery {
 public:
  /// Throws an OptionError if `device` is a GPU and fields of `schema` are on another.
  Delivery(const Schema& schema, Device device, bool has_batch_axis);

  /// The GPU that the batch or some of its fields end on, or null.
  const std::shared_ptr<gpu::Gpu>& gpu() const { return gpu_; }
  /// Whether the fields that are made on the host are copied to it.
  bool uploads() const { return uploads_; }

  /// Runs the batch's work on the GPU, if it has any, and waits for it. `index`, `valid` and
  /// strings stay on the host.
  Batch deliver(Collation batch, const Tensor& index, const Tensor& valid) const;

 private:
  std::shared_ptr<gpu::Gpu> gpu_;
  bool uploads_;
  bool has_batch_axis_;
};

}  // namespace feedline

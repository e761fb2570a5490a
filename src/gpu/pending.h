#pragma once

#include <feedline/slot.h>

#include <functional>

#include "gpu/work.h"

namespace feedline::gpu {

/// A value that a GPU has yet to compute. A batch collects them, and computes all in one Work.
class PendingTensor final : public Pending {
 public:
  /// Adds the tasks that write the value to `out`. It owns all that it uses.
  using Enqueue = std::function<void(Work& work, std::byte* out)>;

  PendingTensor(Device device, DType dtype, const Shape& shape, Enqueue enqueue)
      : device_(device), dtype_(dtype), shape_(shape), enqueue_(std::move(enqueue)) {}

  void enqueue(Work& work, std::byte* out) const { enqueue_(work, out); }
  /// A new tensor, which holds the value once `work` has run.
  Tensor upload(Work& work) const;
  /// Computes it alone, and waits for that.
  void write(Slot& slot) override;

 private:
  Device device_;
  DType dtype_;
  Shape shape_;
  Enqueue enqueue_;
};

/// Writes a PendingTensor to `slot`, whose field is on a GPU. Throws a DataError if it does not
/// fit.
void defer(Slot& slot, DType dtype, const Shape& shape, PendingTensor::Enqueue enqueue);

}  // namespace feedline::gpu

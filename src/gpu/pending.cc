#include "gpu/pending.h"

namespace feedline::gpu {

Tensor PendingTensor::upload(Work& work) const {
  Tensor result = work.output(dtype_, shape_);
  enqueue(work, result.data());
  return result;
}

void PendingTensor::write(Slot& slot) {
  Work work(Gpu::of(device_));
  Tensor result = upload(work);
  work.run();
  slot.set(std::move(result));
}

void defer(Slot& slot, DType dtype, const Shape& shape, PendingTensor::Enqueue enqueue) {
  slot.require_fit(dtype, shape);
  slot.defer(
      std::make_shared<PendingTensor>(slot.feature().device, dtype, shape, std::move(enqueue)));
}

}  // namespace feedline::gpu

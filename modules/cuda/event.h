#pragma once

#include "gpu/driver.h"
#include "runtime.h"

namespace feedline::gpu {

/// A CUDA event. A thread that waits for it sleeps, and leaves its core to the other workers.
class Event {
 public:
  explicit Event(CUcontext context);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  void record(cudaStream_t stream);
  /// False too if the GPU has failed, which `wait` then reports.
  bool is_passed() const;
  void wait() const;

 private:
  CUcontext context_;
  cudaEvent_t event_ = nullptr;
};

std::unique_ptr<Fence> new_fence(CUcontext context, cudaStream_t stream);

}  // namespace feedline::gpu

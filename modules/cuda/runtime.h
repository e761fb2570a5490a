#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <new>
#include <string>
#include <string_view>

// Errors and contexts, for all parts of the module.

namespace feedline::gpu {

/// Throws an Error.
[[noreturn]] void fail(const std::string& message);
/// Throws an Error that names `doing` and the cause, unless `status` is success.
void check(cudaError_t status, std::string_view doing);

/// Starts the GPU's primary context if need be, which fails on a full or exclusive GPU. The context
/// lasts as long as the process.
CUcontext primary_context(int number);
/// The GPU of this thread's context, or 0 without one.
int current_gpu();

/// While it lives, this thread's calls go to one GPU, and do not disturb a graph that the program
/// is capturing.
class OnGpu {
 public:
  explicit OnGpu(CUcontext context);
  /// For releasing something, which is worth a try even if the switch fails.
  OnGpu(CUcontext context, std::nothrow_t /*tag*/) noexcept;
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;
  ~OnGpu();

 private:
  CUresult pushed_;
  cudaStreamCaptureMode outer_mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace feedline::gpu

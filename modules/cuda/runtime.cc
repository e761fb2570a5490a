#include "runtime.h"

#include <fmt/core.h>

#include "library.h"

namespace feedline::gpu {
namespace {

/// The runtime can only switch to a GPU, and so switching back would start GPU 0 on a thread that
/// never used one. The driver can also go back to no context.
struct Contexts {
  Library library{"libcuda.so.1"};
  decltype(&cuCtxGetCurrent) get = library.find("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) set = library.find("cuCtxSetCurrent");
  decltype(&cuCtxPushCurrent) push = library.find("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) pop = library.find("cuCtxPopCurrent_v2");
};

const Contexts& contexts() {
  static const auto* const loaded = new Contexts;
  return *loaded;
}

/// The runtime's error codes are the driver's.
cudaError_t as_runtime_error(CUresult status) { return static_cast<cudaError_t>(status); }

CUcontext current_context() {
  CUcontext context = nullptr;
  check(as_runtime_error(contexts().get(&context)), "tell the current context");
  return context;
}

}  // namespace

void check(cudaError_t status, std::string_view doing) {
  if (status != cudaSuccess)
    fail(fmt::format("CUDA failed to {}: {}", doing, cudaGetErrorString(status)));
}

CUcontext primary_context(int number) {
  CUcontext outer = current_context();
  const cudaError_t started = cudaSetDevice(number);
  CUcontext own = nullptr;
  const CUresult found = contexts().get(&own);
  const CUresult restored = contexts().set(outer);
  for (const cudaError_t status : {started, as_runtime_error(found), as_runtime_error(restored)})
    check(status, fmt::format("start cuda:{}", number));
  return own;
}

int current_gpu() {
  int number = 0;
  // Without a context, the runtime would name the GPU that this thread last started.
  if (current_context() != nullptr) check(cudaGetDevice(&number), "tell the current GPU");
  return number;
}

OnGpu::OnGpu(CUcontext context) : OnGpu(context, std::nothrow) {
  check(as_runtime_error(pushed_), "switch to the GPU");
}

OnGpu::OnGpu(CUcontext context, std::nothrow_t /*tag*/) noexcept
    : pushed_(contexts().push(context)) {
  if (pushed_ == CUDA_SUCCESS) cudaThreadExchangeStreamCaptureMode(&outer_mode_);
}

OnGpu::~OnGpu() {
  if (pushed_ != CUDA_SUCCESS) return;
  cudaThreadExchangeStreamCaptureMode(&outer_mode_);
  CUcontext own = nullptr;
  contexts().pop(&own);
}

}  // namespace feedline::gpu

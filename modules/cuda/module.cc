#include <cuda.h>
#include <fmt/core.h>

#include <bit>
#include <map>
#include <mutex>

#include "device.h"
#include "runtime.h"

namespace feedline::gpu {
namespace {

Fail fail = nullptr;

/// The runtime can only switch to a GPU, which would start one that the thread never used.
struct Contexts {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  FEEDLINE_LOAD(cuCtxGetCurrent);
  FEEDLINE_LOAD(cuCtxSetCurrent);
};

const Contexts& contexts() {
  static const Contexts loaded;
  return loaded;
}

class CudaDriver final : public Driver {
 public:
  int device_count() override {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver) {
      fail(fmt::format(
          "no device can be used: NVIDIA's driver is missing, or too old for CUDA {}. Install one, "
          "give the container a GPU, or use device='cpu'",
          CUDART_VERSION / 1000));
    }
    if (status != cudaSuccess) {
      fail(
          fmt::format("no device can be used: {}. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or "
                      "use device='cpu'",
                      cudaGetErrorString(status)));
    }
    return count;
  }

  int current_device() override {
    int number = 0;
    check(cudaGetDevice(&number), "tell the current GPU");
    return number;
  }

  Backend& backend(int number) override {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Backend>& own = backends_[number];
    if (!own) own = open_device(number);
    return *own;
  }

 private:
  std::mutex mutex_;
  std::map<int, std::unique_ptr<Backend>> backends_;
};

}  // namespace

void check(cudaError_t status, std::string_view doing) {
  if (status != cudaSuccess)
    fail(fmt::format("CUDA failed to {}: {}", doing, cudaGetErrorString(status)));
}

std::uintptr_t current_context() {
  CUcontext context = nullptr;
  contexts().cuCtxGetCurrent(&context);
  return reinterpret_cast<std::uintptr_t>(context);
}

OnGpu::OnGpu(int number) {
  cudaSetDevice(number);
  cudaThreadExchangeStreamCaptureMode(&outer_mode_);
}

OnGpu::~OnGpu() {
  cudaThreadExchangeStreamCaptureMode(&outer_mode_);
  contexts().cuCtxSetCurrent(std::bit_cast<CUcontext>(outer_context_));
}

}  // namespace feedline::gpu

extern "C" [[gnu::visibility("default")]] feedline::gpu::Driver* feedline_cuda_2(
    feedline::gpu::Fail fail) {
  feedline::gpu::fail = fail;
  return new feedline::gpu::CudaDriver;
}

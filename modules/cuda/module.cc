#include <fmt/core.h>

#include <cstdlib>

#include "device.h"
#include "runtime.h"

namespace feedline::gpu {
namespace {

Fail throw_error = nullptr;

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

  int current_device() override { return current_gpu(); }
  std::unique_ptr<Backend> open(int number) override { return open_device(number); }
};

}  // namespace

void fail(const std::string& message) {
  throw_error(message);
  std::abort();
}

static_assert(kInterfaceVersion == 3, "the entry's name ends in the version");
extern "C" [[gnu::visibility("default")]] Driver* feedline_cuda_3(Fail thrower) {
  // Never destroyed, since threads may still use it while the process exits.
  static auto* const driver = new CudaDriver;
  throw_error = thrower;
  return driver;
}

}  // namespace feedline::gpu

#include <feedline/cuda.h>

#include "core/error.h"
#include "core/module.h"
#include "core/text.h"
#include "gpu/work.h"

namespace feedline {

gpu::Driver& gpu::driver() {
  static Driver* const loaded = reinterpret_cast<Driver* (*)(Fail)>(
      load_module("cuda", kInterfaceVersion,
                  "no device can be used: Feedline was built without CUDA. Install it again with "
                  "nvcc on the PATH"))([](const std::string& message) { throw Error(message); });
  return *loaded;
}

Device parse_device(std::string_view name) {
  if (name == "cpu") return {};
  const auto number = name.starts_with("cuda:") ? parse_number<int>(name.substr(5)) : std::nullopt;
  require(name == "cuda" || number, "unknown device '{}': give 'cpu', 'cuda' or 'cuda:N'", name);
  gpu::driver().device_count();
  const Device device{Device::Kind::cuda, number ? *number : gpu::driver().current_device()};
  gpu::Gpu::of(device);
  return device;
}

void cuda::use_on(const Tensor& tensor, std::uintptr_t stream) {
  gpu::Gpu::note_user(tensor, stream);
}

Tensor cuda::to_device(const Tensor& tensor, Device device) {
  require(gpu::is_gpu(device) && !is_string(tensor.dtype()),
          "only arrays can go to a GPU, and {} is asked to go to {}", to_string(tensor.dtype()),
          to_string(device));
  return gpu::copy_to(device, tensor.device() == device ? tensor : to_host(tensor));
}

Tensor cuda::to_host(const Tensor& tensor) {
  if (!gpu::is_gpu(tensor.device())) return tensor;
  gpu::Work work(gpu::Gpu::of(tensor.device()));
  return work.download(tensor);
}

}  // namespace feedline

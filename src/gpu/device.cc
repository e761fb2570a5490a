#include <feedline/cuda.h>

#include "core/error.h"
#include "core/text.h"
#include "gpu/process.h"
#include "gpu/work.h"

namespace feedline {

Device parse_device(std::string_view name) {
  if (name == "cpu") return {};
  const auto number = name.starts_with("cuda:") ? parse_number<int>(name.substr(5)) : std::nullopt;
  require(name == "cuda" || number, "unknown device '{}': give 'cpu', 'cuda' or 'cuda:N'", name);
  const Device device{Device::Kind::cuda, number ? *number : gpu::driver().current_device()};
  gpu::Gpu::of(device);
  return device;
}

GpuStats& GpuStats::operator+=(const GpuStats& other) {
  nvjpeg_hardware_images += other.nvjpeg_hardware_images;
  nvjpeg_hybrid_images += other.nvjpeg_hybrid_images;
  nvjpeg_refusals += other.nvjpeg_refusals;
  nvdec_frames += other.nvdec_frames;
  nvdec_decoders += other.nvdec_decoders;
  cufile_reads += other.cufile_reads;
  cufile_refusals += other.cufile_refusals;
  return *this;
}

void cuda::use_on(const Tensor& tensor, std::uintptr_t stream) {
  gpu::Gpu::note_user(tensor, stream);
}

Tensor cuda::to_device(const Tensor& tensor, Device device) {
  require(gpu::is_gpu(device) && item_size(tensor.dtype()) != 0,
          "only arrays can go to a GPU, and {} is asked to go to {}", to_string(tensor.dtype()),
          to_string(device));
  return gpu::copy_to(device, tensor.device() == device ? tensor : to_host(tensor));
}

Tensor cuda::to_host(const Tensor& tensor) {
  if (!gpu::is_gpu(tensor.device())) return tensor;
  gpu::Gpu::wait_for_users(tensor);
  gpu::Work work(gpu::Gpu::of(tensor.device()));
  return work.download(tensor);
}

}  // namespace feedline

#pragma once

#include <feedline/export.h>
#include <feedline/tensor.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace feedline {

/// Parses "cpu", "cuda:N", or "cuda" for this thread's current GPU. Any other name is an
/// OptionError. If that GPU cannot be used, an Error says why.
FEEDLINE_API Device parse_device(std::string_view name);
/// Returns "cpu" or "cuda:N".
FEEDLINE_API std::string to_string(Device device);

/// What a GPU's decoders have done, and what they refused. The CPU did all that was refused.
struct FEEDLINE_API GpuStats {
  GpuStats& operator+=(const GpuStats& other);

  std::int64_t nvjpeg_hardware_images = 0;
  std::int64_t nvjpeg_hybrid_images = 0;
  std::int64_t nvjpeg_refusals = 0;
  /// The frames that were asked for, without those that they build on.
  std::int64_t nvdec_frames = 0;
  /// How many were created.
  std::int64_t nvdec_decoders = 0;
  std::int64_t cufile_reads = 0;
  std::int64_t cufile_refusals = 0;
};

/// Tensors on a GPU are complete when they are handed out, so any stream may read them at once.
namespace cuda {

/// Says that work on `stream`, a cudaStream_t, uses the tensor. Its memory is then not reused until
/// that stream has finished what it was given before the last handle died, and the stream must live
/// as long. The default stream, and those that block with it, need this call only if they
/// write to a tensor that `to_host` will read.
FEEDLINE_API void use_on(const Tensor& tensor, std::uintptr_t stream);

/// Returns a copy on `device`, once it is complete. Throws an OptionError for strings, or if
/// `device` is not a GPU.
FEEDLINE_API Tensor to_device(const Tensor& tensor, Device device);
/// Returns a copy in host memory, once it is complete; or the tensor itself if it lies there. It
/// first waits for the streams that were given to `use_on`.
FEEDLINE_API Tensor to_host(const Tensor& tensor);

}  // namespace cuda
}  // namespace feedline

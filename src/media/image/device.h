#pragma once

#include <feedline/tensor.h>

#include <functional>
#include <memory>
#include <vector>

#include "gpu/tasks.h"
#include "media/image/image.h"
#include "media/image/resample.h"

namespace feedline::gpu {
class Gpu;
class Work;
}  // namespace feedline::gpu

// `resample` on a GPU: images are only noted here, and a whole batch is painted in one launch.

namespace feedline::media {

/// An image of an HWC tensor, which may lie on a GPU.
std::unique_ptr<Image> wrap_anywhere(Tensor pixels);

/// `image`, which the GPU decodes if it is a JPEG that falls to its `share` and nothing asks for
/// pixels on the host. Which ones do depends on their bytes alone.
std::unique_ptr<Image> share_with_gpu(std::unique_ptr<Image> image, Bytes encoded, gpu::Gpu& gpu,
                                      double share);

/// Sends taps along with `work`.
gpu::RenderTask::Taps send_taps(gpu::Work& work, const Taps& taps);

/// The frames of one sample, on their way to a GPU.
class GpuRender {
 public:
  static bool can_render(const Image::Header& header);

  /// Does the host's part now. `out.data` is ignored: the frame goes to byte `offset` of the
  /// sample.
  void add(Image& image, const Axis& rows, const Axis& columns, const Filter& filter, int reduction,
           const Destination& out, std::ptrdiff_t offset);

  /// A deferred tensor.
  Tensor finish(Device device, DType dtype, const Shape& shape) &&;

 private:
  struct Frame {
    /// Brings what the taps need to the GPU.
    std::function<Pixels(gpu::Work&)> send;
    Taps rows;
    Taps columns;
    /// Complete but for its pointers.
    gpu::RenderTask task;
    std::ptrdiff_t offset;
  };

  std::vector<Frame> frames_;
};

}  // namespace feedline::media

#pragma once

#include <feedline/slot.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/driver.h"
#include "media/image/image.h"
#include "media/image/resample.h"

namespace feedline::gpu {
class Gpu;
class Work;
}  // namespace feedline::gpu

// `resample` on a GPU: images are only noted here, and a whole batch is rendered in one launch.

namespace feedline::media {

/// An image of an HWC tensor, which may lie on a GPU.
std::unique_ptr<Image> wrap_anywhere(Tensor pixels);

/// The JPEGs that a GPU decodes. Which ones those are depends on their bytes alone. Thread-safe.
class GpuJpegShare {
 public:
  /// Starts nvJPEG. Without a `fraction`, it is half for a hardware engine, and otherwise none.
  GpuJpegShare(gpu::Gpu& gpu, std::optional<double> fraction);

  /// Which decoder runs, and why.
  std::string explain() const;
  /// `image` of `file`, which the GPU decodes if it falls to its share and nothing asks for pixels
  /// on the host. The file lies within `owner`, and `index` must outlive the result.
  std::unique_ptr<Image> wrap(std::unique_ptr<Image> image, Bytes file, const Tensor& owner,
                              const jpeg::SeekIndex& index) const;

 private:
  double fraction_;
  gpu::JpegSupport support_;
};

/// Sends taps along with `work`.
gpu::RenderTask::Taps send_taps(gpu::Work& work, const Taps& taps);

/// The frames of one sample, on their way to a GPU.
class GpuRender {
 public:
  /// Without `decodes_jpeg`, the host decodes even the files that were shared with the GPU.
  explicit GpuRender(bool decodes_jpeg) : decodes_jpeg_(decodes_jpeg) {}

  static bool can_render(const Image::Header& header);

  /// Does the host's part now. `out.data` is ignored: the frame goes to byte `offset` of the
  /// sample.
  void add(Image& image, const Axis& rows, const Axis& columns, const Filter& filter, int reduction,
           const Destination& out, std::ptrdiff_t offset);

  /// Leaves the rest of the work pending in `slot`.
  void write(Slot& slot, DType dtype, const Shape& shape) &&;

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

  bool decodes_jpeg_;
  std::vector<Frame> frames_;
};

}  // namespace feedline::media

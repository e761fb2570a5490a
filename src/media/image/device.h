#pragma once

#include <feedline/tensor.h>

#include <functional>
#include <memory>
#include <vector>

#include "gpu/tasks.h"
#include "media/image/picture.h"
#include "media/image/resample.h"

namespace feedline::gpu {
class Gpu;
class Work;
}  // namespace feedline::gpu

// `resample` on a card: pictures are only noted here, and a whole batch is painted in one launch.

namespace feedline::media {

/// A picture of an HWC tensor, which may lie on a card.
std::unique_ptr<Picture> wrap_anywhere(Tensor pixels);

/// `picture`, which the card decodes if it is a JPEG that falls to its `share` and nothing asks for
/// pixels on the host. Which ones do depends on their bytes alone.
std::unique_ptr<Picture> share_with_card(std::unique_ptr<Picture> picture, Bytes encoded,
                                         gpu::Gpu& gpu, double share);

/// Sends taps along with `work`.
gpu::PaintTask::Taps send_taps(gpu::Work& work, const Taps& taps);

/// The frames of one sample, on their way to a card.
class Painting {
 public:
  static bool can_paint(const Picture::Header& header);

  /// Does the host's part now. `out.data` is ignored: the frame goes to byte `offset` of the
  /// sample.
  void add(Picture& picture, const Axis& rows, const Axis& columns, const Filter& filter,
           int reduction, const Destination& out, std::ptrdiff_t offset);

  /// A deferred tensor.
  Tensor finish(Device device, DType dtype, const Shape& shape) &&;

 private:
  struct Frame {
    /// Brings what the taps need to the card.
    std::function<Pixels(gpu::Work&)> send;
    Taps rows;
    Taps columns;
    /// Complete but for its pointers.
    gpu::PaintTask task;
    std::ptrdiff_t offset;
  };

  std::vector<Frame> frames_;
};

}  // namespace feedline::media

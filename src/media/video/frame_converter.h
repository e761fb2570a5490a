#pragma once

#include <array>
#include <vector>

#include "media/ffmpeg.h"
#include "media/image/device.h"
#include "media/image/pixels.h"
#include "media/image/taps.h"

namespace feedline::media {

/// How an image is cropped, resized and mirrored.
struct Framing {
  static Framing whole(Size size) { return {Axis::whole(size.height), Axis::whole(size.width)}; }

  Size size() const { return {rows.count, columns.count}; }
  bool operator==(const Framing&) const = default;

  Axis rows;
  Axis columns;
  Filter filter{};
};

/// Turns decoded planes into pixels. Each plane is framed first, so that only the pixels that
/// remain have their colours converted. It serves all frames that are laid out like its first.
class FrameConverter {
 public:
  /// `framing` counts in the frame as it is shown after `orientation`.
  FrameConverter(const ffmpeg::Planes& like, int orientation, Framing framing);

  /// Writes HWC bytes: RGB, or with `keep_ycbcr` the planes' own levels.
  void convert(const ffmpeg::Planes& planes, bool keep_ycbcr, std::uint8_t* out);
  /// The same, for planes and `out` on a GPU, once `work` runs.
  void convert(const ffmpeg::Planes& planes, bool keep_ycbcr, gpu::Work& work,
               std::byte* out) const;

 private:
  struct PlaneTaps {
    Taps rows;
    Taps columns;
  };

  Pixels frame_plane(const ffmpeg::Planes& planes, std::size_t plane);

  bool is_transposed_;
  PlaneTaps full_;
  PlaneTaps subsampled_;
  std::array<Tensor, 3> framed_;
  std::array<Tensor, 3> upright_;
};

}  // namespace feedline::media

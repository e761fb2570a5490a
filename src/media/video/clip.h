#pragma once

#include <feedline/slot.h>

#include <functional>
#include <memory>
#include <vector>

#include "media/image/image.h"
#include "media/image/resample.h"
#include "media/video/frame_converter.h"
#include "media/video/playback.h"

namespace feedline::media {

using Images = std::vector<std::unique_ptr<Image>>;

/// Frames of a video, which are decoded one by one as their pixels are asked for. For one thread.
class Clip {
 public:
  struct Options {
    bool rotate = true;
    bool keep_ycbcr = false;
    /// Whether the next clip may well follow this one.
    bool runs_on = false;
    /// Makes the clip a part of the frames, or gives it another size. May be empty.
    std::function<Framing(Size)> framing{};
    /// Decodes and converts on its GPU. May be null.
    std::shared_ptr<NvdecPool> nvdec{};

    /// Whether image ops that follow can do their work on the planes.
    bool can_be_fused() const { return !nvdec || !framing; }
  };

  /// `frames` never falls, but may end in kNoFrame, which is black. The first is decoded at once.
  /// `stats` may be null. It and the pool in `options` must outlive the clip.
  Clip(Video video, std::vector<std::int64_t> frames, const Options& options, GpuStats* stats);

  /// THWC.
  Shape shape() const;
  void write(Slot& slot);

  /// An image for each frame.
  static Images images(const std::shared_ptr<Clip>& clip);

 private:
  class Frame;
  friend bool render_from_planes(Image&, const Framing&, const Destination&);
  friend Tensor frame_from_planes(Image&, const Framing&);

  /// Its result, like `out` below, lies where the clip does: on the host or on its GPU.
  Tensor allocate(const Shape& shape) const;
  void convert(std::size_t position, const Framing& framing, std::byte* out);
  void fill_black(std::int64_t bytes, std::byte* out) const;

  Video video_;
  std::vector<std::int64_t> frames_;
  std::shared_ptr<gpu::Gpu> gpu_;
  Playback playback_;
  /// Of the frames so far; its pointers are stale.
  ffmpeg::Planes layout_;
  int orientation_;
  bool keep_ycbcr_;
  bool is_whole_;
  Framing framing_;
  std::optional<std::pair<Framing, FrameConverter>> converter_;
};

/// If `image` is a frame of a clip, frames it before converting its colours, and returns true.
bool render_from_planes(Image& image, const Framing& framing, const Destination& out);

/// The same into a new tensor, which lies where the clip does; otherwise null.
Tensor frame_from_planes(Image& image, const Framing& framing);

}  // namespace feedline::media

#pragma once

#include <feedline/cuda.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "media/video/nvdec_pool.h"
#include "media/video/video.h"

namespace feedline::media {

/// Decodes some frames of a video: from the nearest key frame, and without the frames that nothing
/// needs. It borrows a decoder, and leaves it for the next playback.
class Playback {
 public:
  /// `wanted` never falls. With `runs_on`, the decoder is left ready for the frames that follow, at
  /// the cost of a few more packets. With `nvdec`, the planes lie on its GPU, and
  /// `stats` counts them. Those two may be null. They and `video` must outlive the playback.
  Playback(const Video& video, std::vector<std::int64_t> wanted, bool runs_on, NvdecPool* nvdec,
           GpuStats* stats);
  Playback(const Playback&) = delete;
  Playback& operator=(const Playback&) = delete;
  ~Playback();

  /// One of the wanted frames, valid until the next call. They are best asked for in order.
  ffmpeg::Planes show(std::int64_t frame);
  /// On a GPU: the stream on which the planes become ready.
  gpu::Stream& stream() const;

 private:
  std::int64_t last_packet_of(std::int64_t frame) const;
  bool try_quickly(std::int64_t frame);
  /// Some key frames are none, or give whole images only later, as with intra refresh.
  void search_back(std::int64_t frame);
  void restart(std::int64_t packet);
  /// False if the decoder leaves the frame out.
  bool advance_to(std::int64_t frame);
  void send_next();

  const Video& video_;
  std::vector<std::int64_t> wanted_;
  bool runs_on_;
  NvdecPool* nvdec_;
  GpuStats* stats_;
  std::int64_t last_packet_ = 0;
  std::unique_ptr<Cursor> cursor_;
};

}  // namespace feedline::media

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

extern "C" {
#include <libavutil/frame.h>
}

namespace feedline::fake_cuda {

/// A packet of a video that the fake NVDEC has been shown, and what software made of it.
struct KnownPacket {
  std::string bytes;
  /// Of the packet at which its video begins, and of the last key frame up to it.
  std::size_t video_start;
  std::size_t key;
  /// Not cropped.
  std::shared_ptr<AVFrame> frame{};
};

/// Those of all videos, in the order of decoding.
const std::vector<KnownPacket>& known_packets();
/// The number of the first packet from `likely` on, and then round, that holds the slice.
std::size_t find_packet(std::string_view slice, std::size_t likely);

}  // namespace feedline::fake_cuda

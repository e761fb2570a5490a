#pragma once

#include <cstdint>
#include <vector>

#include "containers/files/catalog.h"

namespace feedline {

/// The frames of one video.
struct Stream {
  /// Their positions among the files, in the order of the numbers in their names.
  std::vector<std::int64_t> files;
  /// The places in `files` that follow a gap, and then its size.
  std::vector<std::int64_t> run_ends;
};

enum class StreamRule : std::uint8_t {
  /// A stream is the files of one folder whose names differ only in the frame's number and the
  /// extension, so img_1.jpg and flow_1.jpg start two, as do video1_000.png and video2_000.png.
  /// Those that are like no other in their folder form one more.
  names,
  /// Each folder is one stream, without gaps.
  folders,
};

std::vector<Stream> find_streams(const FileNames& names, StreamRule rule);

}  // namespace feedline

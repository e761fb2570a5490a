#pragma once

#include <cstdint>
#include <vector>

#include "media/audio/decoder.h"

namespace feedline::media {

/// Valid pages of an Ogg file that follow one another, with nothing lost between them.
struct OggRun {
  ByteRange bytes;
  /// A granule is the codec's count of samples at a page's end. From the first of these on, a seek
  /// needs no earlier page.
  std::int64_t seekable_granule;
  std::int64_t last_granule;
  /// A link is one of the files of a chain, and begins with its own headers.
  bool starts_link;
  /// Whether pages are lost between the run before and this one.
  bool follows_loss;
};

/// Checks every page's checksum and number. If the last pages are lost, the last run is an empty
/// one.
std::vector<OggRun> scan_ogg_pages(const EncodedAudio& file);

}  // namespace feedline::media

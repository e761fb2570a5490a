#pragma once

#include "media/audio/decoder.h"

namespace feedline::media::flac {

/// Fills all of `out` with the frames from `first` on, as libsndfile would, but several times as
/// fast, and returns the offset after the last block that it read. None if the file has more than
/// 16 bits or anything is amiss: libsndfile then judges it.
std::optional<std::int64_t> decode(const EncodedAudio& file, std::int64_t first,
                                   std::span<float> out);

}  // namespace feedline::media::flac

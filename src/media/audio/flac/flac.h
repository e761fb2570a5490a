#pragma once

#include "media/audio/decoder.h"

namespace feedline::media::flac {

/// Fills all of `out` with the frames from `first` on, as libsndfile would, but several times as
/// fast. False if the file has more than 16 bits or anything is amiss: libsndfile then judges it.
bool decode(const EncodedSound& file, std::int64_t first, std::span<float> out);

}  // namespace feedline::media::flac

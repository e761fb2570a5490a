#pragma once

#include <cstdint>

#include "media/ffmpeg.h"

namespace feedline::media::ffmpeg {

/// Each packet of an MPEG-TS stream has a counter, and FFmpeg takes any jump in it for a loss. This
/// tells whether the stream `id` jumps between two bytes only because a new file begins there, as
/// after `cat 0.ts 1.ts`. A packet starts at `begin`.
bool are_recordings_joined(const Input& input, int id, std::int64_t begin, std::int64_t end);

}  // namespace feedline::media::ffmpeg

#pragma once

#include <feedline/audio.h>

namespace feedline::audio {

/// The options of `op` if it is a `resample`, and otherwise null. They live as long as the op.
const ResampleOptions* resample_options(const Op& op);

}  // namespace feedline::audio

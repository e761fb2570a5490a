#pragma once

#include <feedline/op.h>

namespace feedline::audio {

/// `ops`, with each decode that is followed by a resample made one op.
Ops fuse(Ops ops);

}  // namespace feedline::audio

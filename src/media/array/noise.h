#pragma once

#include <feedline/random.h>

#include <span>

namespace feedline::media {

/// What `random.normal()` gives for each, in turn, computed in floats and many at a time.
void draw_normals(Random& random, std::span<float> out);

}  // namespace feedline::media

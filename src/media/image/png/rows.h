#pragma once

#include "media/image/png/chunks.h"

namespace feedline::media::png {

/// Decodes `rect`, and does no work below it or to the right of it. Rows that the file lacks are an
/// error, or with `allow_truncated` zeros.
Raster read_rect(const Chunks& file, const Rect& rect, bool allow_truncated);

}  // namespace feedline::media::png

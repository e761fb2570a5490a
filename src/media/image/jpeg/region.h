#pragma once

#include "media/image/jpeg/frame.h"
#include "media/image/jpeg/mcu_source.h"

namespace feedline::media::jpeg {

/// Decodes `rect` of the image shrunk by `reduction` into `out`, as grey or RGB, with
/// libjpeg-turbo's pixels bit for bit. False if `source` does not start.
bool decode_region(const Frame& image, McuSource& source, const Rect& rect, int reduction,
                   const Pixels& out);

}  // namespace feedline::media::jpeg

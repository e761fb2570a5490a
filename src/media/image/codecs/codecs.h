#pragma once

#include "media/image/codecs/raster.h"

// Each codec checks the header's size against the limits before it takes memory, and throws a
// DataError for anything that it cannot decode in full. Of several frames or pages it takes the
// first.

namespace feedline::media {

Raster decode_png(Bytes encoded, bool allow_truncated);
Raster decode_webp(Bytes encoded);
Raster decode_tiff(Bytes encoded);
Raster decode_jpeg2000(Bytes encoded);
Raster decode_gif(Bytes encoded);
Raster decode_bmp(Bytes encoded);
Raster decode_pnm(Bytes encoded);

/// The orientation in a block of EXIF data; 1 if it is absent or broken.
int exif_orientation(Bytes exif);

}  // namespace feedline::media

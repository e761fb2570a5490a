#pragma once

#include "containers/signature.h"
#include "media/image/codecs/raster.h"

// Each codec checks the header's size against the limits before it takes memory, and throws a
// DataError for anything that it cannot decode in full. Of an animation it takes the first
// frame.

namespace feedline::media {

/// For any format but JPEG.
Raster decode_raster(ImageFormat format, Bytes encoded, const image::DecodeOptions& options);

Raster decode_png(Bytes encoded, bool allow_truncated);
Raster decode_webp(Bytes encoded);
/// Without a `page`, a file of several full pages is refused.
Raster decode_tiff(Bytes encoded, std::optional<int> page);
Raster decode_jpeg2000(Bytes encoded);
Raster decode_gif(Bytes encoded);
Raster decode_bmp(Bytes encoded);
Raster decode_pnm(Bytes encoded);

/// The orientation in a block of EXIF data; 1 if it is absent or broken.
int exif_orientation(Bytes exif);

}  // namespace feedline::media

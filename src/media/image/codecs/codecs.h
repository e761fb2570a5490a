#pragma once

#include <memory>

#include "containers/signature.h"
#include "media/image/codecs/raster.h"
#include "media/image/image.h"

// Each codec checks the header's size against the limits before it takes memory, and throws a
// DataError for anything that it cannot decode in full. Of an animation it takes the first
// frame.

namespace feedline::media {

/// A file whose header has been read, and of which a part can be decoded. It views the file.
class RasterFile {
 public:
  RasterFile() = default;
  RasterFile(const RasterFile&) = delete;
  RasterFile& operator=(const RasterFile&) = delete;
  virtual ~RasterFile() = default;

  /// With the channels and the type that the file has.
  virtual Image::Header header() const = 0;
  /// What must be read for `rect` to have the pixels that it has in the whole image.
  virtual Rect covering(const Rect& rect) const = 0;
  /// `rect` is a covering. May be called once.
  virtual Raster read(const Rect& rect) = 0;
};

/// For any format but JPEG. Those that cannot decode a part are decoded at once.
std::unique_ptr<RasterFile> open_raster(ImageFormat format, Bytes encoded,
                                        const image::DecodeOptions& options);

std::unique_ptr<RasterFile> open_png(Bytes encoded, bool allow_truncated);
std::unique_ptr<RasterFile> open_webp(Bytes encoded);
/// Without a `page`, a file of several full pages is refused.
Raster decode_tiff(Bytes encoded, std::optional<int> page);
Raster decode_jpeg2000(Bytes encoded);
Raster decode_gif(Bytes encoded);
Raster decode_bmp(Bytes encoded);
Raster decode_pnm(Bytes encoded);

/// The orientation in a block of EXIF data; 1 if it is absent or broken.
int exif_orientation(Bytes exif);

}  // namespace feedline::media

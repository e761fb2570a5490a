#pragma once

#include <memory>

#include "media/image/pixels.h"

namespace feedline::media {

namespace jpeg {
class SeekIndex;
}

/// An image whose pixels may not have been decoded yet. For one thread.
class Image {
 public:
  struct Header {
    Size size;
    int channels = 0;
    DType dtype = DType::uint8;
    /// As in EXIF, from 1 to 8.
    int orientation = 1;
    /// The largest power of two by which `region` can shrink the image for free.
    int max_reduction = 1;
    /// Whether a region costs about its share of the whole, wherever it lies.
    bool seeks = false;
  };
  struct Region {
    Pixels pixels;
    Tensor storage;
  };

  Image() = default;
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  virtual ~Image() = default;

  virtual Header header() const = 0;
  /// `rect` of the image shrunk by `reduction`. If that is all of it, so is the storage. May be
  /// called once.
  virtual Region region(const Rect& rect, int reduction) = 0;
};

/// `encoded` and `index` must outlive the image. Bad data is a DataError, here or in `region`.
std::unique_ptr<Image> open_image(Bytes encoded, const image::DecodeOptions& options,
                                  const jpeg::SeekIndex* index = nullptr);

/// An image of an HWC tensor.
std::unique_ptr<Image> wrap_pixels(Tensor pixels, int orientation = 1);

}  // namespace feedline::media

#pragma once

#include <memory>

#include "media/image/pixels.h"

namespace feedline::media {

namespace jpeg {
class SeekIndex;
}

/// A picture whose pixels may not have been decoded yet. For one thread.
class Picture {
 public:
  struct Header {
    Size size;
    int channels = 0;
    DType dtype = DType::uint8;
    /// As in EXIF, from 1 to 8.
    int orientation = 1;
    /// The largest power of two by which `region` can shrink the picture for free.
    int max_reduction = 1;
  };
  struct Region {
    Pixels pixels;
    Tensor storage;
  };

  Picture() = default;
  Picture(const Picture&) = delete;
  Picture& operator=(const Picture&) = delete;
  virtual ~Picture() = default;

  virtual Header header() const = 0;
  /// `rect` of the picture shrunk by `reduction`. May be called once.
  virtual Region region(const Rect& rect, int reduction) = 0;
};

/// `encoded` and `index` must outlive the picture. Bad data is a DataError, here or in `region`.
std::unique_ptr<Picture> open_picture(Bytes encoded, const image::DecodeOptions& options,
                                      const jpeg::SeekIndex* index = nullptr);

/// A picture of an HWC tensor.
std::unique_ptr<Picture> wrap_pixels(Tensor pixels, int orientation = 1);

}  // namespace feedline::media

#pragma once

#include <memory>

#include "media/image/image.h"

namespace feedline::media {

/// Reads the header. Only the region asked for is decoded. `index` may be null.
std::unique_ptr<Image> open_jpeg(Bytes encoded, const image::DecodeOptions& options,
                                 const jpeg::SeekIndex* index);

}  // namespace feedline::media

#pragma once

#include <memory>

#include "media/image/image.h"

namespace feedline::media {

/// Reads the header. Only the region asked for is decoded. `index` may be null.
std::unique_ptr<Image> open_jpeg(Bytes encoded, const image::DecodeOptions& options,
                                 const jpeg::SeekIndex* index);

/// Whether the file is a baseline YCbCr JPEG without any damage. That takes about half as long as
/// decoding it, and next to nothing once `index` knows it.
bool is_intact_baseline_jpeg(Bytes encoded, const jpeg::SeekIndex& index);

}  // namespace feedline::media

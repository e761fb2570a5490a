#pragma once

#include <cstddef>
#include <cstdint>

namespace feedline {

/// The size of `count` items, or a DataError if that is past the `max_sample_bytes` setting.
std::size_t checked_sample_bytes(std::int64_t count, std::size_t item_bytes = 1);

/// Throws a DataError if the image is empty or past the `max_pixels` setting.
void check_image_size(std::int64_t height, std::int64_t width);

/// The setting `chunk_cache_bytes`.
std::int64_t chunk_cache_bytes();

/// The setting `own_jpeg_decoder`.
bool uses_own_jpeg_decoder();

}  // namespace feedline

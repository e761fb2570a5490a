#pragma once

#include <feedline/dataset.h>
#include <feedline/image.h>

#include <string_view>

namespace feedline::media {

/// Cameras and scanners put 12 bits or fewer into files of 16, and 8 bits of those would be almost
/// black. Throws a DataError that ends in `cure` if the first images of `files` all look so, and
/// state no range. An ordinary dataset costs one file at most.
///
/// The first field of `files` is an image's bytes, or a list of them.
void refuse_unstated_range(const Dataset& files, const image::DecodeOptions& options,
                           std::string_view cure);

}  // namespace feedline::media

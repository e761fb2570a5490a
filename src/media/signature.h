#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace feedline::media {

enum class ImageFormat : std::uint8_t { jpeg, png, webp, tiff, jpeg2000, gif, bmp, pnm };

std::string_view to_string(ImageFormat format);

/// Judged by a file's first bytes. None for anything that Feedline cannot decode.
std::optional<ImageFormat> image_format(std::string_view head);

/// What a file is, for an error: "empty", "an HTML page", "an AVIF picture", ...
std::string describe_content(std::string_view head);

}  // namespace feedline::media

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

/// Whether a frame of MP2 or MP3 starts here.
bool is_mpeg_audio_frame(std::string_view head);

/// Whether `describe_content` knows the file by its signature.
bool has_signature(std::string_view head);

/// What a file is, for an error: "empty", "an HTML page", "an AVIF image", ...
std::string describe_content(std::string_view head);

}  // namespace feedline::media

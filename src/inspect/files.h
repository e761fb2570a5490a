#pragma once

#include "inspect/contents.h"

// Files that lie in a field of bytes. Bad ones are a DataError.

namespace feedline::inspect {

std::optional<Kind> kind_of_file(std::string_view bytes);
/// Going by the extension.
std::optional<Kind> kind_of_name(std::string_view name);

/// One file, or a list of frames. Unless `as_stored`, in RGB if the pixels have a known range.
Tensor decode_images(const Tensor& files, bool as_stored);
Tensor decode_array(const Tensor& file);
Content decode_audio(std::string_view file);
/// Either keeps the frames of a strip, or `fully` decodes them all and keeps a pixel of each.
Content decode_video(std::string_view file, bool fully);

}  // namespace feedline::inspect

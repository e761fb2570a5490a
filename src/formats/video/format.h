#pragma once

#include <feedline/format.h>

namespace feedline {

Format video_format();
Format video_resize_format();

}  // namespace feedline

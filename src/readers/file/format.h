#pragma once

#include <feedline/format.h>

namespace feedline {

Format file_format();

}  // namespace feedline

#pragma once

#include <feedline/format.h>

#include "core/options.h"

namespace feedline {

#define FEEDLINE_DECLARE(name) Format name##_format();
FEEDLINE_FORMATS(FEEDLINE_DECLARE)
#undef FEEDLINE_DECLARE

}  // namespace feedline

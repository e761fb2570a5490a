#pragma once

#include <feedline/format.h>

#include <string_view>

namespace feedline {

/// The format of that name, or an OptionError that says which one was meant.
Format find_format(std::string_view name);

}  // namespace feedline

#pragma once

#include <string_view>

namespace feedline {

/// Loads libfeedline_NAME.so from beside this library, for good, and returns its function
/// feedline_NAME_VERSION. If that fails, the Error gives `advice` and the system's reason.
void* load_module(std::string_view name, int version, std::string_view advice);

}  // namespace feedline

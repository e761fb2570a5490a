#pragma once

#include <feedline/format.h>

#include <functional>
#include <string>

namespace feedline {

/// A compressed file is judged by what it holds, and as it is only if that is nothing.
Probe probe_file(const FileSystem& fs, const std::string& path);

/// Gives the name of the format that claims a probe, or nothing.
using Recognize = std::function<std::string(const Probe&)>;

}  // namespace feedline

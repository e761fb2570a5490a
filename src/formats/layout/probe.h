#pragma once

#include <feedline/format.h>

#include <optional>
#include <string>

namespace feedline {

/// A compressed file is judged by what it holds, and as it is only if that is nothing.
Probe probe_file(const std::string& path);

/// The first format that claims it.
std::optional<Format> recognize(const Probe& probe);

/// Throws a DataError that says what the file is.
[[noreturn]] void fail_for_unknown_format(const Probe& probe);

}  // namespace feedline

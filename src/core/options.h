#pragma once

#include <feedline/option.h>

namespace feedline {

/// Checks `given` against `table`, and returns every option of the table in its declared type.
/// Those left out, or null, get their defaults.
Options resolve_options(const OptionTable& table, const Options& given);

}  // namespace feedline

#pragma once

#include <feedline/option.h>

namespace feedline {

/// Checks `given` against `table`, and returns every option of the table in its declared type.
/// Those left out, or null, get their defaults.
Options resolve_options(const OptionTable& table, const Options& given);

/// Whether `options` has that option, with a value other than null.
bool is_given(const Options& options, std::string_view name);
bool any_given(const Options& options, std::initializer_list<std::string_view> names);

}  // namespace feedline

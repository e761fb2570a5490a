#pragma once

#include <functional>
#include <string_view>

#include "containers/table/type.h"
#include "storage/source.h"

namespace feedline::table {

/// The type that `scan` finds in a file of text. It is found once, and kept in the cache. `kind`
/// covers the scan's version and options.
Type cached_type(const storage::Source& text, std::string_view kind,
                 const std::function<Type()>& scan);

}  // namespace feedline::table

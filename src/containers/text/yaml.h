#pragma once

#include <feedline/value.h>

#include <string_view>

namespace feedline {

/// The first document, with every scalar as text and an empty one as null. Tags mean nothing. Bad
/// syntax, deep nesting and aliases that multiply are a DataError that names the line.
Value parse_yaml(std::string_view text);

}  // namespace feedline

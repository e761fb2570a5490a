#pragma once

#include <feedline/value.h>

#include <string_view>

namespace feedline::detection {

/// The first document, with every scalar as text and an empty one as null. Tags mean nothing. Bad
/// syntax, aliases and deep nesting are a DataError that names the line.
Value parse_yaml(std::string_view text);

}  // namespace feedline::detection
